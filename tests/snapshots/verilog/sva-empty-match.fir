FIRRTL version 4.0.0
; `|-> ##1` becomes `|=>` only between Booleans. `a ##1 1 |-> b` is the definition of `a |=> b`.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    node optional = intrinsic(circt_ltl_repeat<base = 0, more = 2> : UInt<1>, a)
    node next_b = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, b)
    node next_optional = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, optional)
    node next_cycle = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, UInt<1>(1))
    node extended = intrinsic(circt_ltl_concat : UInt<1>, optional, next_cycle)
    node empty_antecedent = intrinsic(circt_ltl_implication : UInt<1>, optional, next_b)
    node empty_consequent = intrinsic(circt_ltl_implication : UInt<1>, b, next_optional)
    node booleans = intrinsic(circt_ltl_implication : UInt<1>, a, next_b)
    node non_overlapping = intrinsic(circt_ltl_implication : UInt<1>, extended, b)
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, empty_antecedent, clock))
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, empty_consequent, clock))
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, booleans, clock))
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, non_overlapping, clock))
