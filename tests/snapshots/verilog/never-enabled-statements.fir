FIRRTL version 4.0.0
; Resets, writes and verification statements that are never enabled are removed. All others are preserved.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input async : AsyncReset
    input a : UInt<4>
    input b : UInt<1>
    output out : UInt<4>[7]
    regreset never : UInt<4>, clock, UInt<1>(0), UInt<4>(1)
    regreset always : UInt<4>, clock, UInt<1>(1), not(a)
    wire anything : UInt<4>
    invalidate anything
    regreset open : UInt<4>, clock, reset, anything
    regreset itself : UInt<4>, clock, async, itself
    connect never, a
    connect always, a
    connect open, xor(a, open)
    connect itself, a
    connect out[0], never
    connect out[1], always
    connect out[2], open
    connect out[3], itself

    cmem words : UInt<4>[16]
    write mport used = words[a], clock
    when b :
      connect used, not(a)
    when UInt<1>(0) :
      write mport unused = words[not(a)], clock
      connect unused, a
    read mport word = words[never], clock
    connect out[4], word

    cmem single : {low : UInt<4>, high : UInt<4>}[1]
    infer mport only = single[UInt(0)], clock
    connect only.low, a
    connect only.high, only.low
    connect out[5], only.low
    connect out[6], only.high

    printf(clock, UInt(0), "disabled")
    printf(asClock(UInt<1>(0)), b, "unclocked")
    assert(clock, UInt(1), b, "") : always_true
    assert(clock, b, UInt(0), "") : disabled
    assert(clock, UInt(0), b, "") : always_false
    cover(clock, UInt(0), b, "") : never_met
    cover(clock, b, UInt(0), "") : disabled_cover
    cover(clock, UInt(1), b, "") : always_met
