FIRRTL version 4.0.0
; Inlining and flattening extend to the duplicates of a module, unless a trace names one of them.
circuit Top : %[[
  {"class": "firrtl.passes.InlineAnnotation", "target": "~Top|Inlined"},
  {"class": "firrtl.transforms.FlattenAnnotation", "target": "~Top|Flattened"},
  {"class": "firrtl.passes.InlineAnnotation", "target": "~Top|InlinedParity"},
  {"class": "chisel3.experimental.Trace$TraceNameAnnotation", "target": "~Top|TracedParity", "chiselTarget": "~Top|TracedParity"}
]]
  module DuplicateOfInlined :
    input i : UInt<2>
    output o : UInt<2>
    connect o, not(i)
  module Inlined :
    input i : UInt<2>
    output o : UInt<2>
    connect o, not(i)
  module TracedParity :
    input i : UInt<2>
    output o : UInt<1>
    connect o, xorr(i)
  module InlinedParity :
    input i : UInt<2>
    output o : UInt<1>
    connect o, xorr(i)
  module Leaf :
    input i : UInt<2>
    output o : UInt<1>
    connect o, andr(i)
  module DuplicateOfFlattened :
    input i : UInt<2>
    output o : UInt<1>
    inst leaf of Leaf
    connect leaf.i, i
    connect o, leaf.o
  module Flattened :
    input i : UInt<2>
    output o : UInt<1>
    inst leaf of Leaf
    connect leaf.i, i
    connect o, leaf.o
  public module Top :
    input i : UInt<2>[6]
    output o : UInt<2>[6]
    inst u0 of DuplicateOfInlined
    connect u0.i, i[0]
    connect o[0], u0.o
    inst u1 of Inlined
    connect u1.i, i[1]
    connect o[1], u1.o
    inst u2 of TracedParity
    connect u2.i, i[2]
    connect o[2], u2.o
    inst u3 of InlinedParity
    connect u3.i, i[3]
    connect o[3], u3.o
    inst u4 of DuplicateOfFlattened
    connect u4.i, i[4]
    connect o[4], u4.o
    inst u5 of Flattened
    connect u5.i, i[5]
    connect o[5], u5.o
