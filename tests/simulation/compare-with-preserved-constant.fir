FIRRTL version 4.0.0
; Checks that Verilator builds comparisons that are constant only through a preserved wire or a probe.
circuit Top : %[[{"class": "firrtl.transforms.DontTouchAnnotation", "target": "~Top|Top>floor"}]]
  module Limits :
    output ceiling : Probe<UInt<3>>
    node most = UInt<3>(7)
    define ceiling = probe(most)

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset count : UInt<3>, clock, reset, UInt<3>(0)
    connect count, tail(add(count, UInt(1)), 1)
    wire floor : UInt<3>
    connect floor, UInt(0)
    inst limits of Limits
    assert(clock, and(geq(count, floor), leq(count, read(limits.ceiling))), not(reset), "out of range")
    stop(clock, and(not(reset), andr(count)), 0)
