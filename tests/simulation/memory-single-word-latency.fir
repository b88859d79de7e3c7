FIRRTL version 4.0.0
; A memory of one word becomes registers. They behave like word 0 of a deeper memory, with any latency and two write ports.
circuit Top :
  module OldWord :
    input clock : Clock
    input cycle : UInt<6>
    output out : UInt<12>
    mem m :
      data-type => UInt<6>[2]
      depth => 1
      read-latency => 2
      write-latency => 1
      read-under-write => old
      reader => r
      writer => a
      writer => b
    connect m.r.clk, clock
    connect m.r.en, UInt(1)
    connect m.r.addr, UInt(0)
    connect out, cat(m.r.data[1], m.r.data[0])
    connect m.a.clk, clock
    connect m.a.en, bits(cycle, 0, 0)
    connect m.a.addr, UInt(0)
    connect m.a.data[0], cycle
    connect m.a.mask[0], bits(cycle, 1, 1)
    connect m.a.data[1], cycle
    connect m.a.mask[1], bits(cycle, 2, 2)
    connect m.b.clk, clock
    connect m.b.en, bits(cycle, 1, 1)
    connect m.b.addr, UInt(0)
    connect m.b.data[0], not(cycle)
    connect m.b.mask[0], bits(cycle, 2, 2)
    connect m.b.data[1], not(cycle)
    connect m.b.mask[1], bits(cycle, 3, 3)
  module OldArray :
    input clock : Clock
    input cycle : UInt<6>
    output out : UInt<12>
    mem m :
      data-type => UInt<6>[2]
      depth => 2
      read-latency => 2
      write-latency => 1
      read-under-write => old
      reader => r
      writer => a
      writer => b
    connect m.r.clk, clock
    connect m.r.en, UInt(1)
    connect m.r.addr, UInt(0)
    connect out, cat(m.r.data[1], m.r.data[0])
    connect m.a.clk, clock
    connect m.a.en, bits(cycle, 0, 0)
    connect m.a.addr, UInt(0)
    connect m.a.data[0], cycle
    connect m.a.mask[0], bits(cycle, 1, 1)
    connect m.a.data[1], cycle
    connect m.a.mask[1], bits(cycle, 2, 2)
    connect m.b.clk, clock
    connect m.b.en, bits(cycle, 1, 1)
    connect m.b.addr, UInt(0)
    connect m.b.data[0], not(cycle)
    connect m.b.mask[0], bits(cycle, 2, 2)
    connect m.b.data[1], not(cycle)
    connect m.b.mask[1], bits(cycle, 3, 3)
  module NewWord :
    input clock : Clock
    input cycle : UInt<6>
    output out : UInt<12>
    mem m :
      data-type => UInt<6>[2]
      depth => 1
      read-latency => 1
      write-latency => 2
      read-under-write => new
      reader => r
      writer => a
      writer => b
    connect m.r.clk, clock
    connect m.r.en, UInt(1)
    connect m.r.addr, UInt(0)
    connect out, cat(m.r.data[1], m.r.data[0])
    connect m.a.clk, clock
    connect m.a.en, bits(cycle, 0, 0)
    connect m.a.addr, UInt(0)
    connect m.a.data[0], cycle
    connect m.a.mask[0], bits(cycle, 1, 1)
    connect m.a.data[1], cycle
    connect m.a.mask[1], bits(cycle, 2, 2)
    connect m.b.clk, clock
    connect m.b.en, bits(cycle, 1, 1)
    connect m.b.addr, UInt(0)
    connect m.b.data[0], not(cycle)
    connect m.b.mask[0], bits(cycle, 2, 2)
    connect m.b.data[1], not(cycle)
    connect m.b.mask[1], bits(cycle, 3, 3)
  module NewArray :
    input clock : Clock
    input cycle : UInt<6>
    output out : UInt<12>
    mem m :
      data-type => UInt<6>[2]
      depth => 2
      read-latency => 1
      write-latency => 2
      read-under-write => new
      reader => r
      writer => a
      writer => b
    connect m.r.clk, clock
    connect m.r.en, UInt(1)
    connect m.r.addr, UInt(0)
    connect out, cat(m.r.data[1], m.r.data[0])
    connect m.a.clk, clock
    connect m.a.en, bits(cycle, 0, 0)
    connect m.a.addr, UInt(0)
    connect m.a.data[0], cycle
    connect m.a.mask[0], bits(cycle, 1, 1)
    connect m.a.data[1], cycle
    connect m.a.mask[1], bits(cycle, 2, 2)
    connect m.b.clk, clock
    connect m.b.en, bits(cycle, 1, 1)
    connect m.b.addr, UInt(0)
    connect m.b.data[0], not(cycle)
    connect m.b.mask[0], bits(cycle, 2, 2)
    connect m.b.data[1], not(cycle)
    connect m.b.mask[1], bits(cycle, 3, 3)
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<6>, clock, reset, UInt(0)
    connect cycle, tail(add(cycle, UInt(1)), 1)
    node is_filled = and(not(reset), gt(cycle, UInt(12)))
    inst old_word of OldWord
    connect old_word.clock, clock
    connect old_word.cycle, cycle
    inst old_array of OldArray
    connect old_array.clock, clock
    connect old_array.cycle, cycle
    assert(clock, eq(old_word.out, old_array.out), is_filled, "old")
    inst new_word of NewWord
    connect new_word.clock, clock
    connect new_word.cycle, cycle
    inst new_array of NewArray
    connect new_array.clock, clock
    connect new_array.cycle, cycle
    assert(clock, eq(new_word.out, new_array.out), is_filled, "new")
    stop(clock, and(not(reset), eq(cycle, UInt(40))), 0)
