FIRRTL version 4.0.0
; The asynchronous reset is high from time zero, while the clock is stopped.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    node stopped = asClock(and(running, bits(cycle, 0, 0)))
    node asynchronous = intrinsic(circt_has_been_reset : UInt<1>, stopped, asAsyncReset(reset))
    node synchronous = intrinsic(circt_has_been_reset : UInt<1>, stopped, reset)
    assert(clock, eq(asynchronous, running), UInt(1), "expected 1 after an asynchronous reset")
    assert(clock, not(synchronous), UInt(1), "expected 0 without a clock edge in reset")
