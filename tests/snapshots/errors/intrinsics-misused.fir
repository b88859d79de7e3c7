FIRRTL version 6.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input bit : UInt<1>
    input sign : SInt<1>
    input two : UInt<2>
    input pair : UInt<1>[2]
    node a = intrinsic(circt_clock_inv<speed = 1> : Clock, clock)
    node b = intrinsic(circt_clock_inv : Clock, bit)
    node c = intrinsic(circt_has_been_reset : UInt<1>, clock, sign)
    node d = intrinsic(circt_ltl_not : UInt<1>, two)
    node e = intrinsic(circt_ltl_not : UInt<1>, sign)
    node f = intrinsic(circt_mux2cell : UInt<1>, pair, bit, bit)
    node g = intrinsic(circt_mux2cell : UInt<1>, two, bit, bit)
    node h = intrinsic(circt_mux2cell : UInt<1>, bit, pair, bit)
    node i = intrinsic(circt_clock_inv : Clock)
    node j = intrinsic(circt_clock_gate : Clock, clock)
    node k = intrinsic(circt_clock_gate : Clock, clock, bit, bit, bit)
    node l = intrinsic(circt_mux4cell : UInt<1>, cat(two, bit), bit, bit, bit, bit)
    intrinsic(circt_dpi_call<functionName = "f", isClocked = 1>, clock)
    intrinsic(circt_dpi_call<functionName = "f", isClocked = 1>, bit, bit)
