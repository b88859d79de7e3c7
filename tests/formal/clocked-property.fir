FIRRTL version 4.0.0
; fails with: proof did fail
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input a : UInt<1>
    input b : UInt<1>
    node enable = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
    node either = intrinsic(circt_ltl_or : UInt<1>, a, b)
    intrinsic(circt_verif_assert<label = "a_or_b">, intrinsic(circt_ltl_clock : UInt<1>, either, clock), enable)
