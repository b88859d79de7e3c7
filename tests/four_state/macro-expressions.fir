FIRRTL version 4.0.0
; Each macro may be any expression: unsized, signed, or with an operator of low precedence.
; define: RANDOMIZE_REG_INIT
; define: RANDOMIZE_MEM_INIT
; define: RANDOM=1 - 3
; define: RANDOMIZE_DELAY=3 - 2
; define: PRINTF_COND_=1 || 0
; prints: <2 fffffffefffffffe fefffffffefffffffefffffffefffffffe fefffffffe>
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    node never = and(running, eq(cycle, UInt(100)))
    reg narrow : UInt<2>, asClock(never)
    reg medium : UInt<64>, asClock(never)
    reg wide : UInt<136>, asClock(never)
    connect narrow, cycle
    connect medium, not(medium)
    connect wide, not(wide)
    cmem memory : UInt<40>[4]
    when never :
      write mport writer = memory[cycle], clock
      connect writer, medium
    read mport reader = memory[cycle], clock
    printf(clock, and(running, eq(cycle, UInt(1))), "<")
    printf(clock, and(running, eq(cycle, UInt(2))), "%d %x %x %x", narrow, medium, wide, reader)
    printf(clock, and(running, eq(cycle, UInt(3))), ">\n")
