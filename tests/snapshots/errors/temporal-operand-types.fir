FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input a : UInt<1>
    node operand = intrinsic(circt_ltl_not : UInt<1>, a)
    node result = intrinsic(circt_ltl_implication : UInt<1>, operand, a)
    intrinsic(circt_verif_assert, result)
  public module DelayedProperty :
    input a : UInt<1>
    node operand = intrinsic(circt_ltl_eventually : UInt<1>, a)
    node result = intrinsic(circt_ltl_delay<delay = 1> : UInt<1>, operand)
    intrinsic(circt_verif_assert, result)
  public module RepeatedSequence :
    input a : UInt<1>
    node operand = intrinsic(circt_ltl_delay<delay = 1> : UInt<1>, a)
    node result = intrinsic(circt_ltl_goto_repeat<base = 2> : UInt<1>, operand)
    intrinsic(circt_verif_assert, result)
  public module NestedDisable :
    input a : UInt<1>
    node operand = intrinsic(circt_ltl_disable : UInt<1>, a, a)
    node result = intrinsic(circt_ltl_not : UInt<1>, operand)
    intrinsic(circt_verif_assert, result)
