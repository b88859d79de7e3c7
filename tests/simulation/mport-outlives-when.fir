FIRRTL version 3.3.0
; Checks that an `mport` is usable after the `when` or `else` that declares its memory.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset time : UInt<4>, clock, reset, UInt<4>(0)
    connect time, tail(add(time, UInt(1)), 1)
    when reset :
      skip
    else :
      when lt(time, UInt(8)) :
        cmem m : {x : UInt<4>}[2]
        infer mport writer = m[UInt(1)], clock
        infer mport reader = m[UInt(1)], clock
    connect writer.x, time
    assert(clock, eq(reader.x, UInt(2)), and(not(reset), eq(time, UInt(3))), "word is written")
    stop(clock, and(not(reset), eq(time, UInt(4))), 0)
