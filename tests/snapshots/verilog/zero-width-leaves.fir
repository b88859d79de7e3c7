FIRRTL version 4.0.0
; A zero-width leaf is never forced, attached or emitted, and does not shift the indices of adjacent leaves.
circuit Top :
  module Inner :
    input in : {none : UInt<0>, low : UInt<1>, high : UInt<2>}
    output handle : RWProbe<{none : UInt<0>, low : UInt<1>, high : UInt<2>}>
    wire state : {none : UInt<0>, low : UInt<1>, high : UInt<2>}
    connect state, in
    define handle = rwprobe(state)
  public module Top :
    input clock : Clock
    input in : {none : UInt<0>, low : UInt<1>, high : UInt<2>}
    input pad : Analog<0>
    output other : Analog<0>
    output out : {none : UInt<0>, low : UInt<1>, high : UInt<2>}
    inst inner of Inner
    connect inner.in, in
    connect out, read(inner.handle)
    force(clock, in.low, inner.handle, in)
    attach(pad, other)
    intrinsic(circt_view<name = "bus", info = "{\"class\": \"AugmentedBundleType\", \"elements\": [{\"name\": \"none\", \"tpe\": {\"class\": \"AugmentedGroundType\"}}]}">, in.none)
