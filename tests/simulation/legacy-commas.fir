; Before version 4.0.0, a comma is whitespace wherever it appears.
circuit Top :
  module Top :
    input clock, : Clock,
    input reset : UInt<1,>
    reg t : UInt<4>, clock, with :
      reset => (reset,, UInt<4>(0)),
    wire pair : {, a : UInt<4>,, b : UInt<4>, }
    pair.a, <= tail(, add(t UInt<1>(1),), 1,)
    pair.b <=, t
    t <= pair.a
    when, not(reset), :
      assert(clock, eq(pair.a, add(pair.b, UInt(1))), UInt(1), "t counts")
      stop(clock, eq(t, UInt<4>(3)), 0)
