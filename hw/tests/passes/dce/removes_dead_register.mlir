hw.module @Top(in %clock : i1, in %a : i8) {
  %0 = seq.to_clock %clock
  %dead = seq.firreg %sum clock %0 : i8
  %sum = comb.add %dead, %a : i8
  %1 = seq.to_clock %clock
  %kept = seq.firreg %a clock %1 sym @kept : i8
  hw.output
}
