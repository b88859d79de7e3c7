FIRRTL version 4.0.0
; `and`, `or` and `intersect` of Booleans are Booleans, also through wires and in a `when`.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    input c : UInt<1>
    output out : UInt<1>
    wire both : UInt<1>
    node either = intrinsic(circt_ltl_or : UInt<1>, both, c)
    connect both, intrinsic(circt_ltl_and : UInt<1>, a, b)
    connect out, intrinsic(circt_ltl_intersect : UInt<1>, b, c)
    node twice = intrinsic(circt_ltl_goto_repeat<base = 2, more = 0> : UInt<1>, either)
    intrinsic(circt_verif_cover, intrinsic(circt_ltl_clock : UInt<1>, twice, clock))
    when c :
      intrinsic(circt_verif_cover, intrinsic(circt_ltl_clock : UInt<1>, both, clock))
