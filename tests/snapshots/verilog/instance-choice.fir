FIRRTL version 7.0.0
; slang: -Dtargets$Board$Fpga
; define: targets$Board$Fpga
circuit Top :
  option Board :
    Fpga
    Asic
  module Plain :
    input in : UInt<4>
    output out : UInt<4>
    connect out, in
  module Inverted :
    input in : UInt<4>
    output out : UInt<4>
    connect out, not(in)
  public module Top :
    input in : UInt<4>
    output out : UInt<4>
    instchoice unit of Plain, Board :
      Fpga => Inverted
      Asic => Plain
    connect unit.in, add(in, UInt(1))
    connect out, unit.out
