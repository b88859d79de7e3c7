hw.module private @Square(in %a : i8, out x : i8) attributes {fircone.inline} {
  %0 = comb.mul %a, %a {sv.namehint = "square"} : i8
  hw.output %0 : i8
}
hw.module @Top(in %a : i8, out x : i8) {
  %x = hw.instance "first" @Square(a: %a: i8) -> (x: i8)
  hw.output %x : i8
}
