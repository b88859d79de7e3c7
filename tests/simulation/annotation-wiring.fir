FIRRTL version 4.0.0
; Checks that a wiring source in one subtree reaches every instance of a sink in another subtree,
; including a sink that is declared inside a `when`.
circuit Top :%[[
  {"class": "firrtl.passes.wiring.SourceAnnotation", "target": "~Top|Counter>state.count", "pin": "count"},
  {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "Top.Watcher.seen", "pin": "count"},
  {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "Top.Top.direct", "pin": "count"}
]]
  module Counter :
    input clock : Clock
    input reset : UInt<1>
    wire state : {other : UInt<1>, count : UInt}
    regreset count : UInt<4>, clock, reset, UInt<4>(0)
    connect count, tail(add(count, UInt<1>(1)), 1)
    connect state.other, reset
    connect state.count, count

  module Shell :
    input clock : Clock
    input reset : UInt<1>
    inst counter of Counter
    connect counter.clock, clock
    connect counter.reset, reset

  module Watcher :
    output out : UInt<4>
    wire awake : UInt<2>
    connect awake, UInt(3)
    connect out, UInt<4>(0)
    when bits(awake, 0, 0) :
      wire seen : UInt<4>
      connect seen, UInt<4>(0)
      when bits(awake, 1, 1) :
        connect seen, UInt<4>(1)
      connect out, seen

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    inst shell of Shell
    connect shell.clock, clock
    connect shell.reset, reset
    inst first of Watcher
    inst second of Watcher
    wire direct : UInt<4>
    invalidate direct
    regreset cycle : UInt<4>, clock, reset, UInt<4>(0)
    connect cycle, tail(add(cycle, UInt<1>(1)), 1)
    assert(clock, and(eq(direct, cycle), and(eq(first.out, cycle), eq(second.out, cycle))), not(reset), "not wired")
    stop(clock, and(not(reset), eq(cycle, UInt<4>(9))), 0)
