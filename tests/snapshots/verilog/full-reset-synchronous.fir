FIRRTL version 4.0.0
; A synchronous full reset applies only to registers without a reset.
circuit Top : %[[{"class": "circt.FullResetAnnotation", "target": "~Top|Top>all", "resetType": "sync"}]]
  public module Top :
    input clock : Clock
    input all : UInt<1>
    input own : UInt<1>
    input in : UInt<2>
    output out : UInt<2>
    regreset first : UInt<2>, clock, own, UInt(3)
    reg second : UInt<2>, clock
    connect first, in
    connect second, first
    connect out, second
