FIRRTL version 3.3.0
; A `ref` statement gives the path of a probe inside an external module.
circuit Top :
  extmodule Ext :
    output p : Probe<UInt<1>>
    ref p is "inner.lanes[0].x"
  module Top :
    output o : UInt<1>
    output forwarded : Probe<UInt<1>>
    inst e of Ext
    connect o, read(e.p)
    define forwarded = e.p
