FIRRTL version 3.3.0
circuit Top :
  extmodule Ext :
    output p : UInt<1>
    ref p is "inner.x"
  module Top :
    inst e of Ext
