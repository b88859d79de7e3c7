FIRRTL version 3.3.0
; Checks that a signal does not depend on a condition whose branches connect the same value, even if that is truncated or extended.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset count : SInt<4>, clock, reset, SInt(0)
    connect count, sub(count, SInt(1))

    wire wide : SInt<8>
    connect wide, count
    when bits(wide, 0, 0) :
      connect wide, count

    wire narrow : SInt<2>
    when bits(narrow, 0, 0) :
      connect narrow, count
    else :
      connect narrow, count

    when and(not(reset), eq(count, SInt(-3))) :
      assert(clock, and(eq(wide, SInt(-3)), eq(narrow, SInt(1))), UInt(1), "a value is wrong")
      stop(clock, UInt(1), 0)
