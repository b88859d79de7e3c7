FIRRTL version 4.0.0
; A forced wire is not an alias of its source.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    wire forced : Clock
    connect forced, clock
    force_initial(rwprobe(forced), asClock(UInt<1>(0)))
    assert(forced, UInt(0), running, "expected no edge on the forced clock")
