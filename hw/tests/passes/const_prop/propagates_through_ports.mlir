hw.module private @Child(in %enable : i1, in %a : i8, in %b : i8, out x : i8, out unused : i8) {
  %0 = comb.mul %a, %a : i8
  %1 = comb.mux %enable, %0, %b : i8
  hw.output %1, %b : i8, i8
}
hw.module @Top(in %a : i8, in %b : i8, out x : i8) {
  %on = hw.constant 1 : i1
  %x, %unused = hw.instance "child" @Child(enable: %on: i1, a: %a: i8, b: %b: i8) -> (x: i8, unused: i8)
  hw.output %x : i8
}
