FIRRTL version 4.0.0
; flags: --lowering-options=noAlwaysComb
; An unclocked DPI call or assumption with constant operands has a variable that triggers it at time zero.
circuit Top :
  public module Top :
    output out : UInt<8>
    connect out, intrinsic(circt_dpi_call<functionName = "lookup", isClocked = 0> : UInt<8>, UInt<1>(1), UInt<8>(3))
    intrinsic(circt_unclocked_assume<format = "constant predicate is false">, UInt<1>(0), UInt<1>(1))
