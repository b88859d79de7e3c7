FIRRTL version 4.0.0
; A bundle is a packed struct, and each vector around it is a dimension of an open array.
circuit Top :
  public module Top :
    input clock : Clock
    input packet : {addr : UInt<32>, bytes : UInt<8>[2]}
    input matrix : UInt<8>[3][2]
    input pairs : {a : UInt<8>, b : UInt<16>}[2]
    output reply : {a : UInt<8>, b : UInt<16>}
    output table : UInt<8>[2][2]
    connect reply, intrinsic(circt_dpi_call<functionName = "send", isClocked = 1> : {a : UInt<8>, b : UInt<16>}, clock, UInt<1>(1), packet, pairs)
    connect table, intrinsic(circt_dpi_call<functionName = "dump", isClocked = 0> : UInt<8>[2][2], UInt<1>(1), matrix)
