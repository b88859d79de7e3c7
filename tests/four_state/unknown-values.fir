FIRRTL version 4.0.0
; `isX`, mux cells, `has_been_reset` and unclocked assumptions, with a register that stays X.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    reg unknown : UInt<1>, clock
    connect unknown, not(unknown)
    node selected = intrinsic(circt_mux2cell : UInt<8>, reset, unknown, cycle)
    assert(clock, intrinsic(circt_isX : UInt<1>, unknown), UInt(1), "expected X")
    assert(clock, not(intrinsic(circt_isX : UInt<1>, cycle)), running, "expected a known cycle")
    assert(clock, eq(selected, cycle), running, "selected is %d", selected)
    assert(clock, not(intrinsic(circt_has_been_reset : UInt<1>, clock, unknown)), UInt(1), "expected 0 for an X reset")
    intrinsic(circt_unclocked_assume<format = "expected no failure at time zero">, lt(cycle, UInt(100)), UInt<1>(1))
