FIRRTL version 4.0.0
; Of the ports that write one address, the one whose name sorts first wins, whichever wire names the clock.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input constant_one : UInt<2>
    wire alias : Clock
    connect alias, clock
    cmem memory : UInt<8>[4]
    write mport first = memory[constant_one], clock
    write mport second = memory[constant_one], alias
    write mport third = memory[constant_one], clock
    connect first, UInt(1)
    connect second, UInt(2)
    connect third, UInt(3)
    read mport reader = memory[constant_one], clock
    assert(clock, eq(reader, UInt(1)), not(reset), "word is %d", reader)
    stop(clock, not(reset), 0)
