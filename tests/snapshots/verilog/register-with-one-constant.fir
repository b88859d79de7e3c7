FIRRTL version 4.0.0
; A register that is only ever written with one constant is that constant, as in firtool, whatever its write condition.
circuit Top :
  module Registers :
    input clock : Clock
    input never : UInt<1>
    input request : UInt<1>
    input three : UInt<4>
    output disabled : UInt<4>
    output in_cycle : UInt<4>
    output from_port : UInt<4>
    output from_register : UInt<4>

    ; The write condition is false in the only instance.
    reg first : UInt<4>, clock
    when never :
      when request :
        connect first, UInt<4>(5)
    connect disabled, first

    ; The write condition depends on the register itself.
    reg second : UInt<4>, clock
    reg tag : UInt<4>, clock
    when request :
      connect tag, second
    when eq(tag, UInt<4>(9)) :
      connect second, UInt<4>(6)
    connect in_cycle, second

    ; The constant arrives through a port, and then through another such register.
    reg third : UInt<4>, clock
    reg fourth : UInt<4>, clock
    when eq(third, UInt<4>(9)) :
      connect third, three
    when eq(fourth, UInt<4>(9)) :
      connect fourth, third
    connect from_port, third
    connect from_register, fourth

  public module Top :
    input clock : Clock
    input request : UInt<1>
    output five : UInt<4>
    output six : UInt<4>
    output three : UInt<4>[2]
    inst registers of Registers
    connect registers.clock, clock
    connect registers.never, UInt<1>(0)
    connect registers.request, request
    connect registers.three, UInt<4>(3)
    connect five, registers.disabled
    connect six, registers.in_cycle
    connect three[0], registers.from_port
    connect three[1], registers.from_register
