FIRRTL version 4.0.0
; A `const` input, or an instance's `const` output, may be the value of an asynchronous reset.
circuit Top :
  extmodule Fuses :
    output id : const UInt<2>
  public module Top :
    input clock : Clock
    input reset : AsyncReset
    input strap : const UInt<2>
    output out : UInt<4>
    inst fuses of Fuses
    regreset state : UInt<4>, clock, reset, cat(strap, fuses.id)
    connect state, not(state)
    connect out, state
