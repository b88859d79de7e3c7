FIRRTL version 6.0.0
; lacking in: icarus
circuit Top :
  public module Top :
    input clock : Clock
    input enable : UInt<1>
    input bytes : UInt<8>[2]
    input wide : UInt<70>
    output sum : UInt<32>
    output folded : UInt<64>
    connect sum, intrinsic(circt_dpi_call<functionName = "total", isClocked = 1, inputNames = "bytes;flag"> : UInt<32>, clock, enable, bytes, enable)
    intrinsic(circt_dpi_call<functionName = "note", isClocked = 1>, clock, UInt<1>(1), bytes[0])
    intrinsic(circt_dpi_call<functionName = "note", isClocked = 1>, clock, enable, bytes[1])
    connect folded, intrinsic(circt_dpi_call<functionName = "fold", isClocked = 0> : UInt<64>, enable, wide)
