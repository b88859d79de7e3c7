FIRRTL version 7.0.0
; A test gets its own top module. A bound layer inside an inline layer is bound only if the inline layer is enabled.
circuit Top :
  layer Trace, inline :
    layer Checks, bind :
  module Bench :
    input clock : Clock
    input init : UInt<1> @[Bench.scala 4:9]
    output done : UInt<1>
    output success : UInt<1>
    connect done, not(init)
    connect success, UInt(1)
  public module Top :
    input clock : Clock
    input a : UInt<1>
    layerblock Trace :
      layerblock Checks :
        assert(clock, a, UInt(1), "a")
  simulation smoke of Bench :
