FIRRTL version 4.0.0
; Branches that connect the same value need no mux. Branches that connect similar but different values need one.
circuit Top :
  public module Top :
    input pick : UInt<1>
    input a : UInt<8>
    input b : UInt<8>
    output out : UInt<6>[4]
    when pick :
      connect out[0], bits(a, 3, 0)
      connect out[1], bits(a, 3, 0)
      connect out[2], bits(a, 3, 0)
      connect out[3], cat(bits(a, 1, 0), bits(a, 3, 0))
    else :
      connect out[0], bits(a, 3, 0)
      connect out[1], bits(a, 4, 1)
      connect out[2], bits(b, 3, 0)
      connect out[3], cat(bits(a, 2, 0), bits(a, 2, 0))
