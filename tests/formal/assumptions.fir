FIRRTL version 4.0.0
; The assertion holds only if every assumption is present.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<4>
    assume(clock, bits(a, 0, 0), UInt(1), "statement")
    intrinsic(circt_chisel_assume, clock, bits(a, 1, 1), UInt<1>(1))
    intrinsic(circt_unclocked_assume<format = "unclocked">, bits(a, 2, 2), UInt<1>(1))
    intrinsic(circt_verif_assume, intrinsic(circt_ltl_clock : UInt<1>, bits(a, 3, 3), clock))
    assert(clock, andr(a), UInt(1), "a is %d", a) : all_set
