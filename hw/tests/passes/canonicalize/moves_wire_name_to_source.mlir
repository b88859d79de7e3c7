hw.module @Top(in %a : i8, in %b : i8, out x : i8) {
  %product = hw.wire %0 : i8
  %0 = comb.mul %a, %b : i8
  hw.output %product : i8
}
