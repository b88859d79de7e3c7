FIRRTL version 4.0.0
; An asynchronous reset that is high from time zero acts without an edge.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    node stopped = asClock(and(running, eq(cycle, UInt(100))))
    wire initial_value : UInt<8>
    connect initial_value, UInt(7)
    regreset direct : UInt<8>, stopped, asAsyncReset(reset), initial_value
    regreset chained : UInt<8>, stopped, asAsyncReset(eq(direct, UInt(7))), UInt(9)
    regreset tied : UInt<8>, clock, asAsyncReset(UInt<1>(1)), UInt(5)
    connect direct, cycle
    connect chained, cycle
    connect tied, cycle
    assert(clock, eq(direct, UInt(7)), UInt(1), "direct is %d", direct)
    assert(clock, eq(chained, UInt(9)), UInt(1), "chained is %d", chained)
    assert(clock, eq(tied, UInt(5)), UInt(1), "tied is %d", tied)
