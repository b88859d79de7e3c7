FIRRTL version 4.0.0
; In debug mode, a single-word memory of bundles is one register, and a write changes only the fields that it masks in.
; flags: -O=debug
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt(0)
    connect cycle, tail(add(cycle, UInt(1)), 1)
    cmem word : {low : UInt<4>, high : UInt<8>}[1]
    write mport writer = word[UInt(0)], clock
    when lt(cycle, UInt(3)) :
      connect writer.low, cycle
    when lt(cycle, UInt(5)) :
      connect writer.high, cat(cycle, cycle)
    read mport reader = word[UInt(0)], clock
    node is_done = and(not(reset), eq(cycle, UInt(8)))
    assert(clock, eq(reader.low, UInt(2)), is_done, "low")
    assert(clock, eq(reader.high, UInt(0h44)), is_done, "high")
    stop(clock, and(not(reset), eq(cycle, UInt(9))), 0)
