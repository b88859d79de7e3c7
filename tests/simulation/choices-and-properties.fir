FIRRTL version 7.0.0
; flags: --select-instance-choice Board=Fpga
; Checks that a specialized instance choice selects its case, and that properties, domains and contracts do not affect the hardware.
circuit Top :
  option Board :
    Fpga
    Asic
  domain Power :
  class Info :
    input ways : Integer
    output sets : Integer
    propassign sets, integer_shl(ways, Integer(4))
  module Slow :
    output y : UInt<4>
    connect y, UInt(1)
  module Fast :
    output y : UInt<4>
    connect y, UInt(2)
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    output sets : Integer
    object info of Info
    propassign info.ways, Integer(4)
    propassign sets, info.sets
    propassert prop_eq(info.sets, Integer(64)), "sets"
    domain core of Power
    instchoice cell of Slow, Board :
      Fpga => Fast
    contract speed = unsafe_domain_cast(cell.y, core) :
      intrinsic(circt_verif_ensure, eq(speed, UInt(0)))
    assert(clock, eq(speed, UInt(2)), not(reset), "the default was chosen")
    stop(clock, not(reset), 0)
