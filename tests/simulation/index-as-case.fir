FIRRTL version 4.0.0
; flags: --lowering-options=disallowPackedArrays
; Checks each element of a vector of signals that has two readers, a repeated element and an element that is a sum.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset t : UInt<3>, clock, reset, UInt<3>(0)
    connect t, tail(add(t, UInt(1)), 1)
    wire elements : UInt<4>[5]
    connect elements[0], not(t)
    connect elements[1], add(t, t)
    connect elements[2], t
    connect elements[3], t
    connect elements[4], UInt(9)
    node expected = mux(eq(t, UInt(0)), UInt(7), mux(eq(t, UInt(1)), UInt(2), mux(eq(t, UInt(4)), UInt(9), t)))
    assert(clock, eq(elements[t], expected), and(not(reset), lt(t, UInt(5))), "first")
    assert(clock, eq(elements[not(t)], UInt(12)), and(not(reset), eq(t, UInt(6))), "second")
    stop(clock, and(not(reset), andr(t)), 0)
