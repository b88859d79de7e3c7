FIRRTL version 4.0.0
circuit Top :
  extmodule Fuses :
    input pin : const UInt<1>
    output id : UInt<2>
  public module Top :
    input clock : Clock
    input reset : AsyncReset
    input straps : {fixed : const UInt<2>, free : UInt<2>}
    regreset from_fixed : UInt<2>, clock, reset, straps.fixed
    regreset from_free : UInt<2>, clock, reset, straps.free
    reg earlier : UInt<2>, clock
    regreset from_register : UInt<2>, clock, reset, earlier
    inst fuses of Fuses
    connect fuses.pin, UInt(0)
    regreset from_instance : UInt<2>, clock, reset, fuses.id
