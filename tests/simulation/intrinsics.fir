FIRRTL version 3.3.0
; Checks the intrinsics that have a result, as expressions and as an `intmodule`.
circuit Top :
  intmodule Size :
    input i : { a : UInt<3>, b : SInt<4>[2] }
    output size : UInt<32>
    intrinsic = circt_sizeof
  module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))
    inst size of Size
    invalidate size.i
    node two = intrinsic(circt_mux2cell : UInt<4>, bits(cycle, 0, 0), cycle, UInt<2>(2))
    node four = intrinsic(circt_mux4cell : UInt<2>, bits(cycle, 1, 0), UInt<2>(0), UInt<2>(1), UInt<2>(2), UInt<2>(3))
    node given = intrinsic(circt_plusargs_test<FORMAT = "absent"> : UInt<1>)
    node value = intrinsic(circt_plusargs_value<FORMAT = "absent=%d"> : { found : UInt<1>, result : UInt<8> })
    node ready = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
    when and(not(reset), gt(cycle, UInt(0))) :
      assert(clock, eq(size.size, UInt(11)), UInt(1), "sizeof")
      assert(clock, eq(two, mux(bits(cycle, 0, 0), cycle, UInt(2))), UInt(1), "mux2cell")
      assert(clock, eq(four, not(bits(cycle, 1, 0))), UInt(1), "mux4cell")
      assert(clock, not(or(given, value.found)), UInt(1), "plusargs")
      intrinsic(circt_chisel_ifelsefatal<format = "has_been_reset">, clock, ready, UInt<1>(1))
      intrinsic(circt_chisel_assert<format = "cycle %d">, clock, lt(cycle, UInt(10)), UInt<1>(1), cycle)
      stop(clock, eq(cycle, UInt(9)), 0)
