FIRRTL version 4.0.0
; A vector is read and written at a dynamic index.
circuit Top :
  public module Top :
    input in : UInt<4>[3]
    input from : UInt<2>
    input to : UInt<2>
    output out : UInt<4>[3]
    connect out, in
    connect out[to], in[from]
