hw.module @Top(in %a : i8, out sum : i8, out same : i8) {
  %one = hw.constant 1 : i8
  %ones = hw.constant -1 : i8
  %zero = comb.add %one, %ones : i8
  %same = comb.or %a, %zero : i8
  hw.output %zero, %same : i8, i8
}
