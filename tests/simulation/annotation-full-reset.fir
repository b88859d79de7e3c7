FIRRTL version 4.0.0
; Checks that a full reset clears the registers below it that have no reset, and also those with a synchronous one.
circuit Top :%[[
  {"class": "circt.FullResetAnnotation", "target": "~Top|Domain>clear", "resetType": "async"},
  {"class": "circt.ExcludeFromFullResetAnnotation", "target": "~Top|Excluded"}
]]
  module Included :
    input clock : Clock
    output out : UInt<4>
    reg state : UInt[2], clock
    connect state[0], UInt<4>(9)
    connect state[1], state[0]
    connect out, state[1]

  module Excluded :
    input clock : Clock
    output out : UInt<4>
    reg state : UInt[2], clock
    connect state[0], UInt<4>(9)
    connect state[1], state[0]
    connect out, state[1]

  module Domain :
    input clock : Clock
    input reset : UInt<1>
    input pulse : UInt<1>
    output out : UInt<12>
    inst included of Included
    inst excluded of Excluded
    connect included.clock, clock
    connect excluded.clock, clock
    node clear = asAsyncReset(pulse)
    regreset own : UInt<4>, clock, reset, UInt<4>(3)
    connect out, cat(own, cat(excluded.out, included.out))

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt<4>(0)
    connect cycle, tail(add(cycle, UInt<1>(1)), 1)
    regreset pulse : UInt<1>, clock, reset, UInt<1>(0)
    connect pulse, eq(cycle, UInt<4>(2))
    inst domain of Domain
    connect domain.clock, clock
    connect domain.reset, reset
    connect domain.pulse, pulse
    node cleared = and(geq(cycle, UInt<4>(3)), leq(cycle, UInt<4>(5)))
    assert(clock, eq(domain.out, mux(cleared, UInt<12>(0h090), mux(lt(cycle, UInt<4>(3)), UInt<12>(0h399), UInt<12>(0h099)))), not(reset), "%x in cycle %d", domain.out, cycle)
    stop(clock, and(not(reset), eq(cycle, UInt<4>(9))), 0)
