FIRRTL version 4.0.0
; flags: --disable-opt --disable-all-randomization --lowering-options=omitVersionComment
; Only zero-width operands are folded, since Verilog cannot express them.
circuit Top :
  public module Top :
    input a : UInt<4>
    input bit : UInt<1>
    input none : UInt<0>
    output out : UInt<4>[5]
    connect out[0], xor(UInt<4>(5), UInt<4>(3))
    connect out[1], mux(UInt<1>(1), a, not(a))
    connect out[2], neq(bit, UInt<1>(0))
    connect out[3], eq(none, none)
    connect out[4], geq(asSInt(a), SInt<4>(-8))
