hw.module @Top(in %clock : i1, in %address : i2, in %enable : i1, in %data : i16, out x : i4, out y : i2) {
  %one = hw.constant 1 : i1
  %memory = seq.firmem 0, 1, undefined, port_order : <4 x 16, mask 1>
  %0 = seq.to_clock %clock
  seq.firmem.write_port %memory[%address] = %data, clock %0 enable %enable mask %one : <4 x 16, mask 1>, i1
  %read_clock = seq.to_clock %clock
  %word = seq.firmem.read_port %memory[%address], clock %read_clock enable %one : <4 x 16, mask 1>
  %1 = comb.extract %word from 2 : (i16) -> i4
  %2 = comb.extract %word from 12 : (i16) -> i2
  hw.output %1, %2 : i4, i2
}
