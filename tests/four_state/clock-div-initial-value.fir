FIRRTL version 4.0.0
; A clock divider has no reset, and starts at zero.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    reg sampled : UInt<8>, intrinsic(circt_clock_div<POW_2 = 3> : Clock, clock)
    connect sampled, cycle
    assert(clock, eq(sampled, UInt(12)), and(running, eq(cycle, UInt(15))), "sampled is %d", sampled)
