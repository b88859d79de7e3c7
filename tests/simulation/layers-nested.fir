FIRRTL version 6.0.0
; Checks that bound layers read the design, their parent layers and the probes of child instances, with state sunk into them.
; prints: deep 4 9
circuit Top :
  layer Outer, bind, "outer" :
    layer Inner, bind, "outer/inner" :
  module Counter :
    input clock : Clock
    input reset : UInt<1>
    output out : UInt<4>
    output sum : Probe<UInt<5>, Outer>
    regreset count : UInt<4>, clock, reset, UInt(0)
    connect count, add(count, UInt(1))
    connect out, count
    reg previous : UInt<4>, clock
    connect previous, count
    layerblock Outer :
      node total = add(count, previous)
      define sum = probe(total)
      layerblock Inner :
        printf(clock, eq(count, UInt(5)), "deep %d %d\n", previous, total)

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    inst counter of Counter
    connect counter.clock, clock
    connect counter.reset, reset
    layerblock Outer :
      node expected = tail(sub(shl(counter.out, 1), UInt(1)), 1)
      layerblock Inner :
        when and(not(reset), orr(counter.out)) :
          assert(clock, eq(read(counter.sum), expected), UInt(1), "wrong sum")
          stop(clock, eq(expected, UInt(15)), 0)
