FIRRTL version 4.0.0
; flags: --disable-layers=Trace
circuit Top :
  layer Trace, bind :
  public module Top :
    output out : UInt<1>
    layerblock Trace :
      wire gone : UInt<1>
      connect gone, out
