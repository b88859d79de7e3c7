FIRRTL version 4.0.0
; Aggregates are scalarized in order, flips set directions, zero-width ports are removed, and the later of two equal names gets a suffix.
circuit Top :
  public module Top :
    input a : {b : UInt<2>, flip c : SInt<3>[2], none : UInt<0>}
    output a_b : UInt<2>
    connect a_b, a.b
    connect a.c[0], asSInt(a.b)
    connect a.c[1], SInt(-1)
