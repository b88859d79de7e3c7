FIRRTL version 3.3.0
circuit Top :
  module Top :
    input clock : Clock
    input reset : Reset
    output out : UInt<1>
    regreset state : UInt<1>, clock, reset, UInt(0)
    connect state, not(state)
    connect out, state
