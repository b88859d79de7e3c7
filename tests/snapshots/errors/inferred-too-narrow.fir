FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input a : UInt<2>
    output out : UInt<2>
    wire open : UInt
    connect open, a
    connect out, bits(open, 3, 2)
