FIRRTL version 3.3.0
; One bit of a dynamic shift becomes a bit select if the index is always in range. For Yosys, a cast after an operator is parenthesized,
; and is spilled to a wire where it would determine the width of other operands.
circuit Top :
  module Top :
    input whole : UInt<8>
    input part : UInt<6>
    input index : UInt<3>
    output a : UInt<1>
    output b : UInt<1>
    output c : UInt<3>
    connect a, not(bits(dshr(whole, index), 0, 0))
    connect b, not(bits(dshr(part, index), 0, 0))
    connect c, div(index, not(bits(rem(whole, part), 2, 0)))
