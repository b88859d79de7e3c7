FIRRTL version 6.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input reset : AsyncReset
    input enable : UInt<1>
    input pick : UInt<2>
    input in : UInt<4>[4]
    output gated : Clock
    output ready : UInt<1>
    output verbose : UInt<1>
    output limit : {found : UInt<1>, result : UInt<12>}
    output one_of_two : UInt<4>
    output one_of_four : UInt<4>
    output unknown : UInt<1>
    connect gated, intrinsic(circt_clock_gate : Clock, clock, enable)
    connect ready, intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
    connect verbose, intrinsic(circt_plusargs_test<FORMAT = "verbose"> : UInt<1>)
    connect limit, intrinsic(circt_plusargs_value<FORMAT = "limit=%d"> : {found : UInt<1>, result : UInt<12>})
    connect one_of_two, intrinsic(circt_mux2cell : UInt<4>, enable, in[1], in[0])
    connect one_of_four, intrinsic(circt_mux4cell : UInt<4>, pick, in[3], in[2], in[1], in[0])
    connect unknown, intrinsic(circt_isX : UInt<1>, pick)
