hw.module @Top(in %a : i8, in %b : i8, out x : i8, out y : i8) {
  %0 = comb.mul %a, %b : i8
  %1 = comb.mul %b, %a : i8
  hw.output %0, %1 : i8, i8
}
