FIRRTL version 3.3.0
; A `printf` merges with an `assert` in either order, but only if it prints the message of that assertion.
circuit Top :
  module Top :
    input clock : Clock
    input other : Clock
    input a : UInt<1>
    input b : UInt<1>
    assert(clock, a, UInt<1>(1), "") : first
    when eq(a, UInt<1>(0)) :
      printf(clock, UInt<1>(1), "Assertion failed: merged")
    when eq(a, UInt<1>(0)) :
      printf(clock, UInt<1>(1), "Other text")
    assert(clock, a, UInt<1>(1), "") : other_text
    when eq(b, UInt<1>(0)) :
      printf(clock, UInt<1>(1), "Assertion failed: other predicate")
    assert(clock, a, UInt<1>(1), "") : other_predicate
    stop(clock, b, 1)
    when eq(a, UInt<1>(0)) :
      printf(other, UInt<1>(1), "Assertion failed: other clock")
    assert(clock, a, UInt<1>(1), "") : other_clock
    when eq(a, UInt<1>(0)) :
      printf(clock, b, "Assertion failed: other enable")
    assert(clock, a, UInt<1>(1), "") : other_enable
    stop(clock, b, 4)
    when eq(a, UInt<1>(0)) :
      printf(clock, UInt<1>(1), "Assertion failed: an assumption")
    assume(clock, a, UInt<1>(1), "") : assumption
    when eq(a, UInt<1>(0)) :
      printf(clock, UInt<1>(1), "Assertion failed: two messages")
    assert(clock, a, UInt<1>(1), "its own") : own_message
    stop(clock, b, 2)
    when eq(a, UInt<1>(0)) :
      skip
    else :
      printf(clock, UInt<1>(1), "Assertion failed: other branch")
    assert(clock, a, UInt<1>(1), "") : other_branch
    stop(clock, b, 3)
    when b :
      when eq(a, UInt<1>(0)) :
        printf(clock, UInt<1>(1), "Assertion failed: further in")
    assert(clock, a, UInt<1>(1), "") : further_out
