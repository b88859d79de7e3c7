FIRRTL version 4.0.0
; Equivalent modules are deduplicated, constants propagate across module boundaries, and dead ports and modules are removed.
circuit Top :
  module Mask :
    input in : UInt<4>
    input mask : UInt<4>
    output out : UInt<4>
    output unused : UInt<1>
    connect out, and(in, mask)
    connect unused, orr(in)
  module Duplicate :
    input in : UInt<4>
    input mask : UInt<4>
    output out : UInt<4>
    output unused : UInt<1>
    connect out, and(in, mask)
    connect unused, orr(in)
  public module Top :
    input in : UInt<4>[2]
    output out : UInt<4>
    inst first of Mask
    inst second of Duplicate
    connect first.in, in[0]
    connect second.in, in[1]
    connect first.mask, UInt(5)
    connect second.mask, UInt(5)
    connect out, xor(first.out, second.out)
