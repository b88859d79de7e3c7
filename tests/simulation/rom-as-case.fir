FIRRTL version 4.0.0
; Checks each element of a constant vector that is too wide for a lookup array and has two readers.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset t : UInt<3>, clock, reset, UInt<3>(0)
    connect t, tail(add(t, UInt(1)), 1)
    wire rom : UInt<600>[6]
    connect rom[0], shl(UInt(5), 597)
    connect rom[1], UInt(2)
    connect rom[2], UInt(2)
    connect rom[3], UInt(3)
    connect rom[4], UInt(2)
    connect rom[5], UInt(2)
    node expected = mux(eq(t, UInt(0)), shl(UInt(5), 597), mux(eq(t, UInt(3)), UInt(3), UInt(2)))
    assert(clock, eq(rom[t], expected), and(not(reset), lt(t, UInt(6))), "first")
    assert(clock, eq(rom[not(t)], UInt(3)), and(not(reset), eq(t, UInt(4))), "second")
    stop(clock, and(not(reset), andr(t)), 0)
