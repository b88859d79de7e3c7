FIRRTL version 4.0.0
; plusarg: +verbose
; plusarg: +count=42
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    node count = intrinsic(circt_plusargs_value<FORMAT = "count=%d"> : { found : UInt<1>, result : UInt<8> })
    node absent = intrinsic(circt_plusargs_value<FORMAT = "absent=%d"> : { found : UInt<1>, result : UInt<8> })
    assert(clock, intrinsic(circt_plusargs_test<FORMAT = "verbose"> : UInt<1>), UInt(1), "expected +verbose")
    assert(clock, not(intrinsic(circt_plusargs_test<FORMAT = "quiet"> : UInt<1>)), UInt(1), "expected no +quiet")
    assert(clock, and(count.found, eq(count.result, UInt(42))), UInt(1), "count is %d", count.result)
    assert(clock, not(absent.found), UInt(1), "expected no +absent")
