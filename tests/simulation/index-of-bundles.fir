FIRRTL version 4.0.0
; Checks dynamic and constant indices into a vector of bundles, and into one too wide for a lookup array.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset t : UInt<3>, clock, reset, UInt<3>(0)
    connect t, tail(add(t, UInt(1)), 1)
    node index = bits(t, 1, 0)
    node checking = and(not(reset), neq(index, UInt(3)))

    reg pairs : {a : UInt<4>, b : UInt<4>}[3], clock
    connect pairs[index].a, add(index, UInt(1))
    connect pairs[index].b, add(index, UInt(8))
    node filled = and(checking, head(t, 1))
    assert(clock, eq(cat(pairs[index].a, pairs[index].b), add(mul(index, UInt(0h11)), UInt(0h18))), filled, "computed")
    assert(clock, eq(cat(pairs[2].a, pairs[UInt(1)].b), UInt(0h39)), filled, "literal")

    reg noise : UInt<9000>, clock
    connect noise, not(noise)
    wire wide : UInt<9003>[5]
    connect wide[0], cat(noise, UInt<3>(7))
    connect wide[1], cat(not(noise), UInt<3>(6))
    connect wide[2], cat(noise, UInt<3>(5))
    connect wide[3], cat(not(noise), UInt<3>(4))
    connect wide[4], cat(noise, UInt<3>(3))
    reg taken : UInt<9003>, clock
    connect taken, wide[t]
    assert(clock, eq(bits(taken, 2, 0), tail(sub(UInt(0), t), 1)), and(not(reset), and(gt(t, UInt(0)), leq(t, UInt(5)))), "wide")
    when and(not(reset), andr(t)) :
      printf(clock, UInt(1), "%d\n", xorr(taken))
      stop(clock, UInt(1), 0)
