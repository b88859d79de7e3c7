FIRRTL version 4.0.0
; Side effects of one clock edge run in source order, whichever wire names the clock.
; prints: 12345
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    wire alias : Clock
    connect alias, clock
    node cast = asClock(asUInt(alias))
    when eq(cycle, UInt(2)) :
      printf(cast, UInt(1), "1")
      printf(clock, UInt(1), "2")
      assert(alias, running, UInt(1), "expected no reset")
      printf(alias, UInt(1), "3")
      printf(cast, UInt(1), "4")
      printf(clock, UInt(1), "5\n")
