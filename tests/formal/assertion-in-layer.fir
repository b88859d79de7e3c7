FIRRTL version 4.0.0
; flags: --default-layer-specialization=enable
; fails with: proof did fail
circuit Top :
  layer Verification, bind :
  public module Top :
    input clock : Clock
    layerblock Verification :
      reg count : UInt<4>, clock
      connect count, add(count, UInt(1))
      printf(clock, UInt(1), "before the assertion\n")
      intrinsic(circt_chisel_ifelsefatal<format = "count is %d">, clock, neq(count, UInt(5)), UInt<1>(1), count)
      stop(clock, eq(count, UInt(9)), 0)
