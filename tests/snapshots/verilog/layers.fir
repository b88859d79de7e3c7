FIRRTL version 6.0.0
; Logic that only a layer uses is sunk into that layer. Single-file output omits the unused layer.
circuit Top :
  layer Checks, bind, "checks" :
    layer Deep, bind, "checks/deep" :
    layer Trace, inline :
  layer Unused, bind :
  layer Debug, inline :
  module Parity :
    input in : UInt<8>
    output out : UInt<1>
    connect out, xorr(in)
  module Counter :
    input clock : Clock
    output out : UInt<8>
    output doubled : Probe<UInt<8>, Checks>
    reg count : UInt<8>, clock
    connect count, add(count, UInt(1))
    connect out, count
    reg previous : UInt<8>, clock
    connect previous, count
    layerblock Checks :
      node twice = tail(add(count, previous), 1)
      define doubled = probe(twice)
      layerblock Deep :
        inst parity of Parity
        connect parity.in, twice
        assert(clock, parity.out, UInt(1), "even")
      layerblock Trace :
        printf(clock, UInt(1), "%d\n", twice)
  public module Top :
    input clock : Clock
    output out : UInt<8>
    output doubled : Probe<UInt<8>, Checks>
    inst counter of Counter
    connect counter.clock, clock
    connect out, counter.out
    define doubled = counter.doubled
    layerblock Checks :
      stop(clock, eq(read(counter.doubled), UInt(9)), 0)
    layerblock Debug :
      printf(clock, UInt(1), "%x\n", out)
