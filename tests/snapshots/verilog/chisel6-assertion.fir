FIRRTL version 3.3.0
; Chisel 6 emits an assertion as a `printf` and an `assert` with no message. They merge into one assertion.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    input a : UInt<4>
    node _T = neq(a, UInt<4>(0h9))
    when eq(reset, UInt<1>(0h0)) :
      when eq(_T, UInt<1>(0h0)) :
        printf(clock, UInt<1>(0h1), "Assertion failed: a is %d\n", a) : printf
      assert(clock, _T, UInt<1>(0h1), "") : assert
