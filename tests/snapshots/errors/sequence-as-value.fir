FIRRTL version 6.0.0
circuit Top :
  public module Top :
    input a : UInt<1>
    output out : UInt<1>
    node later = intrinsic(circt_ltl_eventually : UInt<1>, a)
    connect out, and(later, a)
