hw.module private @Unused(in %a : i8, out x : i8) {
  hw.output %a : i8
}
hw.module private @Child(in %a : i8, in %b : i8, out x : i8, out unused : i8) {
  %0 = comb.mul %a, %a : i8
  %1 = comb.mul %b, %b : i8
  hw.output %0, %1 : i8, i8
}
hw.module @Top(in %a : i8, in %b : i8, out x : i8) {
  %y = hw.instance "unused" @Unused(a: %b: i8) -> (x: i8)
  %x, %unused = hw.instance "child" @Child(a: %a: i8, b: %y: i8) -> (x: i8, unused: i8)
  hw.output %x : i8
}
