FIRRTL version 6.0.0
; Statements are nested under their common conditions, in source order.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input valid : UInt<1>
    input data : SInt<8>
    when not(reset) :
      when valid :
        printf(clock, UInt(1), "{{SimulationTime}} {{HierarchicalModuleName}}: %4d %x %b\n", data, data, valid)
        intrinsic(circt_chisel_ifelsefatal<format = "bad %d">, clock, neq(data, SInt(3)), UInt(1), data)
        assert(clock, neq(data, SInt(4)), UInt(1), "four") : not_four
        assume(clock, neq(data, SInt(5)), UInt(1), "") : assume_1
      cover(clock, valid, UInt(1), "")
      stop(clock, eq(data, SInt(6)), 1)
    intrinsic(circt_unclocked_assume<format = "idle", guards = "A;B">, valid, reset)
