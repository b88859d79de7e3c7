FIRRTL version 4.0.0
; A later connect overrides an earlier one, under its own condition.
circuit Top :
  public module Top :
    input a : UInt<1>
    input b : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    connect out, UInt(1)
    connect out, in
    when a :
      connect out, UInt(2)
    else when b :
      invalidate out
