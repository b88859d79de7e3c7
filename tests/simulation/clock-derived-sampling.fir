FIRRTL version 4.0.0
; A register on a divided clock samples the value from before the common edge. One on an inverted clock, or on the
; output of a register, samples the value from after it.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    node half = intrinsic(circt_clock_div<POW_2 = 1> : Clock, clock)
    node quarter = intrinsic(circt_clock_div<POW_2 = 2> : Clock, clock)
    reg on_half : UInt<8>, half
    reg on_quarter : UInt<8>, quarter
    reg half_on_quarter : UInt<8>, quarter
    reg on_same : UInt<8>, intrinsic(circt_clock_div<POW_2 = 0> : Clock, clock)
    reg on_inverted : UInt<8>, intrinsic(circt_clock_inv : Clock, clock)
    reg on_register : UInt<8>, asClock(bits(cycle, 0, 0))
    connect on_half, cycle
    connect on_quarter, cycle
    connect half_on_quarter, on_half
    connect on_same, cycle
    connect on_inverted, cycle
    connect on_register, cycle
    when and(running, eq(cycle, UInt(12))) :
      assert(clock, eq(on_half, UInt(10)), UInt(1), "on_half is %d", on_half)
      assert(clock, eq(on_quarter, UInt(8)), UInt(1), "on_quarter is %d", on_quarter)
      assert(clock, eq(half_on_quarter, UInt(6)), UInt(1), "half_on_quarter is %d", half_on_quarter)
      assert(clock, eq(on_same, UInt(11)), UInt(1), "on_same is %d", on_same)
      assert(clock, eq(on_inverted, UInt(12)), UInt(1), "on_inverted is %d", on_inverted)
      assert(clock, eq(on_register, UInt(11)), UInt(1), "on_register is %d", on_register)
