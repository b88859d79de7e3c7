FIRRTL version 6.0.0
; lacking in: verilator icarus
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input a : UInt<1>
    input b : UInt<1>
    intrinsic(circt_chisel_assert<format = "a is %d", label = "holds", guards = "A">, clock, a, b, a)
    intrinsic(circt_chisel_assume, clock, a, not(reset))
    intrinsic(circt_chisel_cover<label = "both">, clock, a, b)

    node soon = intrinsic(circt_ltl_delay<delay = 1, length = 3> : UInt<1>, b)
    node handshake = intrinsic(circt_ltl_concat : UInt<1>, and(a, not(b)), soon)
    node burst = intrinsic(circt_ltl_repeat<base = 2> : UInt<1>, a)
    node reached = intrinsic(circt_ltl_goto_repeat<base = 1, more = 2> : UInt<1>, b)
    node spaced = intrinsic(circt_ltl_non_consecutive_repeat<base = 2, more = 0> : UInt<1>, b)
    node either = intrinsic(circt_ltl_or : UInt<1>, handshake, intrinsic(circt_ltl_intersect : UInt<1>, burst, reached))
    intrinsic(circt_verif_cover, intrinsic(circt_ltl_clock : UInt<1>, intrinsic(circt_ltl_and : UInt<1>, either, spaced), clock))

    node live = intrinsic(circt_ltl_implication : UInt<1>, handshake, intrinsic(circt_ltl_eventually : UInt<1>, a))
    intrinsic(circt_verif_assert<label = "is_live">, intrinsic(circt_ltl_clock : UInt<1>, live, clock), not(reset))
    intrinsic(circt_verif_assume, intrinsic(circt_ltl_clock<edge = "negedge"> : UInt<1>, intrinsic(circt_ltl_not : UInt<1>, live), clock))

    node before = intrinsic(circt_ltl_past<delay = 2> : UInt<1>, a, clock)
    node next = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, intrinsic(circt_ltl_until : UInt<1>, a, b))
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, intrinsic(circt_ltl_implication : UInt<1>, before, next), clock))
