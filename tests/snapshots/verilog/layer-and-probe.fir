FIRRTL version 4.0.0
; A bind layer becomes a separate module, and a public probe becomes a macro.
circuit Top :
  layer Debug, bind :
  public module Top :
    input clock : Clock
    input in : UInt<4>
    output watch : Probe<UInt<4>, Debug>
    layerblock Debug :
      reg previous : UInt<4>, clock
      connect previous, in
      define watch = probe(previous)
      printf(clock, neq(previous, in), "now %x\n", in)
