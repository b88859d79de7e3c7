FIRRTL version 3.3.0
; A signed result that drives an instance port is spilled to a wire, for Yosys.
circuit Top :
  extmodule Sink :
    input value : SInt<8>
  module Top :
    input a : SInt<8>
    input amount : UInt<3>
    inst sink of Sink
    connect sink.value, dshr(a, amount)
