FIRRTL version 6.0.0
; Optional operands, zero-width operands, vector results, and sequences that pass through wires and `when`.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    input none : UInt<0>
    output gated : Clock
    output bytes : UInt<8>[3]
    output flags : UInt<1>[2]
    node tested = intrinsic(circt_clock_gate : Clock, clock, a, b)
    connect gated, tested
    connect bytes, intrinsic(circt_dpi_call<functionName = "fetch", isClocked = 0> : UInt<8>[3], a)
    connect flags[0], intrinsic(circt_isX : UInt<1>, none)
    connect flags[1], intrinsic(circt_mux2cell : UInt<1>, none, a, b)
    intrinsic(circt_chisel_assert<format = "in {{HierarchicalModuleName}}">, clock, a, b)
    when a :
      intrinsic(circt_chisel_ifelsefatal<format = "unreachable">, clock, UInt<1>(0), UInt<1>(1))
      printf(clock, b, "reached")
    wire later : UInt<1>
    connect later, intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, b)
    node clocked = intrinsic(circt_ltl_clock : UInt<1>, intrinsic(circt_ltl_disable : UInt<1>, later, a), clock)
    when b :
      intrinsic(circt_verif_assert, clocked)
      intrinsic(circt_verif_cover, clocked)
      intrinsic(circt_verif_assume, a)
      intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, intrinsic(circt_ltl_disable : UInt<1>, a, a), clock))
