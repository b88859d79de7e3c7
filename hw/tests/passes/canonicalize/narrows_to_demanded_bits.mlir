hw.module @Top(in %a : i32, in %b : i32, out x : i4) {
  %0 = comb.add %a, %b : i32
  %1 = comb.extract %0 from 0 : (i32) -> i4
  hw.output %1 : i4
}
