FIRRTL version 1.1.0
; Chisel 3.6 marks an external module as an intrinsic with an annotation.
circuit Top : %[[
  {"class": "circt.Intrinsic", "target": "~Top|SizeOf", "intrinsic": "circt.sizeof"},
  {"class": "circt.Intrinsic", "target": "Top.Verbose", "intrinsic": "circt.plusargs.test"}
]]
  extmodule SizeOf :
    input i : UInt
    output size : UInt<32>
  extmodule Verbose :
    output found : UInt<1>
    parameter FORMAT = "verbose"
  module Top :
    input a : UInt<7>
    output size : UInt<32>
    output verbose : UInt<1>
    inst size_of of SizeOf
    inst test of Verbose
    size_of.i <= a
    size <= size_of.size
    verbose <= test.found
