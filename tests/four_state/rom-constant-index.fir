FIRRTL version 4.0.0
; A ROM has a value from time zero, although its index never changes.
; flags: --lowering-options=noAlwaysComb
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input constant_one : UInt<2>
    wire rom : UInt<1100>[3]
    connect rom[0], UInt(10)
    connect rom[1], UInt(11)
    connect rom[2], UInt(12)
    node word = rom[constant_one]
    assert(clock, eq(word, UInt(11)), UInt(1), "word is %d", bits(word, 7, 0))
    stop(clock, not(reset), 0)
