FIRRTL version 7.0.0
; flags: --disable-layers=Trace --enable-layers=Checks --select-instance-choice=Board=Fpga,Absent?=Any --disable-all-randomization --lowering-options=omitVersionComment
; A module that requires a disabled layer is removed. An option marked `?` need not be declared.
circuit Top :
  layer Checks, bind :
  layer Trace, bind :
  option Board :
    Fpga
  extmodule Plain :
  extmodule ForFpga :
  public module Tracer enablelayer Trace :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    instchoice part of Plain, Board :
      Fpga => ForFpga
    layerblock Trace :
      wire seen : UInt<1>
      connect seen, a
      printf(clock, seen, "traced")
    layerblock Checks :
      printf(clock, a, "checked")
