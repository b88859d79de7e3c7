FIRRTL version 4.0.0
; fails with: cycle reached 3
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<8>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    node running = not(reset)
    stop(clock, and(running, eq(cycle, UInt(20))), 0)
    intrinsic(circt_unclocked_assume<format = "cycle reached 3">, neq(cycle, UInt(3)), running)
