FIRRTL version 6.0.0
; No name, string or locator is emitted as code, a compiler directive or a tool pragma.
circuit Top :
  extmodule Outside :
    input in : UInt<1>
    parameter TEXT = "100% \"sure\" `endif /* \\ é"
    parameter BIG = 5000000000
    parameter NEGATIVE = -5000000000
    parameter REAL = 1.5E3
  module always :
    input clock : Clock
    input `0day` : UInt<8> @[verilator lint_off.scala 1:1]
    output wire : UInt<8> @[a*/b/*c `endif "é.scala 2:2]
    reg process : UInt<8>, clock @[ends with\\]
    connect process, `0day`
    connect wire, process
    printf(clock, UInt(1), "100%% \"sure\" `endif /* // \\ é\t%c\n", process)
  public module Top :
    input clock : Clock
    input a : {b : UInt<8>}
    input a_b : UInt<8>
    output logic : UInt<8>
    inst begin of always
    connect begin.clock, clock
    connect begin.`0day`, xor(a.b, a_b)
    connect logic, begin.wire
    inst outside of Outside
    connect outside.in, UInt(0)
