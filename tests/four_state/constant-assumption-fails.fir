FIRRTL version 4.0.0
; flags: --lowering-options=noAlwaysComb
; fails with: constant predicate is false
; An unclocked assumption runs at time zero, even if its operands never change.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    stop(clock, not(reset), 0)
    intrinsic(circt_unclocked_assume<format = "constant predicate is false">, UInt<1>(0), UInt<1>(1))
