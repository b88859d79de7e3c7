FIRRTL version 4.0.0
; flags: --preserve-aggregate=vec --disable-all-randomization --lowering-options=omitVersionComment
; Vectors inside a port are preserved. Bundles, and all ports of a public module, are scalarized.
circuit Top :
  module Inner :
    input io : {first : UInt<2>, none : UInt<0>, lanes : {bits : UInt<2>[2], flip back : UInt<2>[2]}[2], pair : {a : UInt<1>, b : UInt<1>[2]}}
    input empty : UInt<0>[2]
    connect io.lanes[0].back, io.lanes[1].bits
    connect io.lanes[1].back, io.lanes[0].bits
    connect io.lanes[1].back[0], xor(io.first, cat(io.pair.a, io.pair.b[1]))
  public module Top :
    input io : {first : UInt<2>, none : UInt<0>, lanes : {bits : UInt<2>[2], flip back : UInt<2>[2]}[2], pair : {a : UInt<1>, b : UInt<1>[2]}}
    inst inner of Inner
    connect inner.io, io
    invalidate inner.empty
