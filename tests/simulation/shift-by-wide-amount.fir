FIRRTL version 4.0.0
; Checks shifts by an amount of more than 64 bits whose value is small, but beyond a machine word.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset amount : UInt<65>, clock, reset, UInt<65>(0)
    connect amount, tail(add(amount, UInt(1)), 1)
    regreset ones : UInt<40>, clock, reset, UInt<40>(0hffffffffff)
    connect ones, cat(tail(ones, 1), head(ones, 1))

    node narrow = dshr(bits(ones, 7, 0), amount)
    assert(clock, eq(orr(narrow), lt(amount, UInt(8))), not(reset), "8 bits")
    assert(clock, eq(orr(dshr(ones, amount)), lt(amount, UInt(40))), not(reset), "40 bits")
    node negative = dshr(asSInt(cat(head(ones, 1), UInt<7>(0))), amount)
    assert(clock, eq(andr(negative), geq(amount, UInt(7))), not(reset), "signed")
    stop(clock, and(not(reset), eq(amount, UInt(140))), 0)
