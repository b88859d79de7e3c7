FIRRTL version 4.0.0
; Checks signed comparisons of equal values that are constant only after a simulator has inlined an instance.
circuit Top :
  module Compare :
    input a : SInt<2>
    input b : SInt<3>
    output at_most : UInt<1>
    output at_least : UInt<1>
    connect at_most, leq(rem(a, SInt<3>(-3)), b)
    node exceeds_least = geq(asSInt(bits(a, 0, 0)), SInt<1>(-1))
    connect at_least, and(geq(b, SInt<3>(-1)), exceeds_least)

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    inst equal of Compare
    connect equal.a, SInt(0)
    connect equal.b, SInt(0)
    inst greater of Compare
    connect greater.a, SInt(1)
    connect greater.b, SInt(-1)
    assert(clock, and(equal.at_most, not(greater.at_most)), not(reset), "a comparison is wrong")
    assert(clock, and(equal.at_least, greater.at_least), not(reset), "a comparison with a literal is wrong")
    stop(clock, not(reset), 0)
