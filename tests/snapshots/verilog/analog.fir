FIRRTL version 4.0.0
; lacking in: verilator
circuit Top :
  extmodule Pad :
    input pin : Analog<2>
  public module Top :
    input outer : Analog<2>
    input left : Analog<2>
    input right : Analog<2>
    inst first of Pad
    inst second of Pad
    inst third of Pad
    wire bus : Analog<2>
    attach(outer, first.pin)
    attach(bus, second.pin, third.pin)
    attach(left, right)
