hw.module @Top(in %clock : i1, in %a : i8, out x : i8) {
  %zero = hw.constant 0 : i8
  %0 = seq.to_clock %clock
  %state = seq.firreg %next clock %0 reset sync %reset, %zero : i8
  %reset = comb.extract %a from 0 : (i8) -> i1
  %next = comb.and %state, %a : i8
  hw.output %state : i8
}
