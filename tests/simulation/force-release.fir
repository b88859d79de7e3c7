FIRRTL version 4.0.0
; Checks that a wire and a register below an instance hold a forced value, and follow their drivers after the release.
circuit Top :
  module Counter :
    input clock : Clock
    input reset : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    output copy : UInt<4>
    output count_probe : RWProbe<UInt<4>>
    output wire_probe : RWProbe<UInt<4>>
    regreset count : UInt<4>, clock, reset, UInt(0)
    connect count, in
    connect out, count
    wire through : UInt<4>
    connect through, in
    connect copy, through
    define count_probe = rwprobe(count)
    define wire_probe = rwprobe(through)

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset t : UInt<4>, clock, reset, UInt(0)
    connect t, add(t, UInt(1))
    inst counter of Counter
    connect counter.clock, clock
    connect counter.reset, reset
    connect counter.in, t
    when not(reset) :
      force(clock, eq(t, UInt(2)), counter.count_probe, UInt<4>(14))
      force(clock, eq(t, UInt(2)), counter.wire_probe, UInt<4>(15))
      release(clock, eq(t, UInt(6)), counter.count_probe)
      release(clock, eq(t, UInt(6)), counter.wire_probe)
      assert(clock, eq(counter.out, UInt(14)), eq(t, UInt(4)), "the register is not forced")
      assert(clock, eq(counter.copy, UInt(15)), eq(t, UInt(4)), "the wire is not forced")
      assert(clock, eq(counter.out, UInt(8)), eq(t, UInt(9)), "the register is not released")
      assert(clock, eq(counter.copy, UInt(9)), eq(t, UInt(9)), "the wire is not released")
      stop(clock, eq(t, UInt(10)), 0)
