FIRRTL version 3.3.0
circuit Top :
  extmodule Ext :
    output p : Probe<UInt<1>>
    ref p is "x; wire y"
  module Top :
    output o : UInt<1>
    inst e of Ext
    connect o, read(e.p)
