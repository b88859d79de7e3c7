FIRRTL version 4.0.0
; A large shared sequence becomes a named sequence. The enclosing delay, clock and disable condition remain at each use.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    node s0 = intrinsic(circt_ltl_repeat<base = 0, more = 2> : UInt<1>, a)
    node s1 = intrinsic(circt_ltl_or : UInt<1>, s0, s0)
    node s2 = intrinsic(circt_ltl_or : UInt<1>, s1, s1)
    node s3 = intrinsic(circt_ltl_or : UInt<1>, s2, s2)
    node s4 = intrinsic(circt_ltl_or : UInt<1>, s3, s3)
    node s5 = intrinsic(circt_ltl_or : UInt<1>, s4, s4)
    node s6 = intrinsic(circt_ltl_or : UInt<1>, s5, s5)
    node large = intrinsic(circt_ltl_concat : UInt<1>, s6, b)
    node delayed = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, large)
    node sequence = intrinsic(circt_ltl_concat : UInt<1>, s0, delayed)
    node clocked = intrinsic(circt_ltl_clock : UInt<1>, intrinsic(circt_ltl_disable : UInt<1>, delayed, b), clock)
    intrinsic(circt_verif_cover, intrinsic(circt_ltl_clock : UInt<1>, sequence, clock))
    intrinsic(circt_verif_assert, clocked, a)
    intrinsic(circt_verif_assume, clocked, a)
