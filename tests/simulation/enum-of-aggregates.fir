FIRRTL version 4.0.0
; Checks that an enumeration preserves each leaf of a bundle or vector payload.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset t : UInt<4>, clock, reset, UInt<4>(0)
    connect t, tail(add(t, UInt(1)), 1)
    wire data : {first : UInt<4>, pairs : {low : UInt<4>, high : SInt<3>}[3]}
    connect data.first, t
    connect data.pairs[0].low, xor(t, UInt(1))
    connect data.pairs[1].low, xor(t, UInt(2))
    connect data.pairs[2].low, xor(t, UInt(3))
    connect data.pairs[0].high, SInt(-1)
    connect data.pairs[1].high, SInt(2)
    connect data.pairs[2].high, SInt(-3)
    match {|None, Some : {first : UInt<4>, pairs : {low : UInt<4>, high : SInt<3>}[3]}|}(Some, data) :
      None :
        assert(clock, UInt(0), not(reset), "the wrong variant")
      Some(it) :
        assert(clock, eq(it.first, t), not(reset), "first")
        node lows = cat(it.pairs[0].low, cat(it.pairs[1].low, it.pairs[2].low))
        assert(clock, eq(xor(lows, cat(t, cat(t, t))), UInt(0h123)), not(reset), "low")
        node highs = cat(it.pairs[0].high, asSInt(cat(it.pairs[1].high, it.pairs[2].high)))
        assert(clock, eq(highs, UInt(0o725)), not(reset), "high")
    stop(clock, and(not(reset), andr(t)), 0)
