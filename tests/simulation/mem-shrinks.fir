FIRRTL version 3.3.0
; Checks memories that the optimizer shrinks: one of depth 1, and one with unread fields.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    wire entry : { a : UInt<3>, b : UInt<5>, c : UInt<4>, d : UInt<2>, e : UInt<4> }
    connect entry.a, UInt(7)
    connect entry.b, not(cycle)
    connect entry.c, cycle
    connect entry.d, UInt(1)
    connect entry.e, add(cycle, UInt(5))

    cmem single : { a : UInt<3>, b : UInt<5>, c : UInt<4>, d : UInt<2>, e : UInt<4> }[1]
    when leq(cycle, UInt(2)) :
      write mport store = single[UInt(0)], clock
      connect store, entry
    read mport held = single[UInt(0)], clock

    cmem ring : { a : UInt<3>, b : UInt<5>, c : UInt<4>, d : UInt<2>, e : UInt<4> }[4]
    write mport newest = ring[cycle], clock
    connect newest, entry
    read mport oldest = ring[cycle], clock

    when and(not(reset), geq(cycle, UInt(4))) :
      assert(clock, eq(cat(held.c, held.e), UInt(0h27)), UInt(1), "the single word is wrong")
      assert(clock, eq(oldest.c, tail(sub(cycle, UInt(4)), 1)), UInt(1), "c is wrong")
      assert(clock, eq(bits(oldest.e, 3, 1), bits(add(cycle, UInt(1)), 3, 1)), UInt(1), "e is wrong")
      stop(clock, eq(cycle, UInt(12)), 0)
