FIRRTL version 4.0.0
; flags: --preserve-aggregate=all --scalarize-public-modules=false
; lacking in: icarus yosys
circuit Top :
  module Swap :
    input in : {valid : UInt<1>, bits : UInt<4>}[2]
    output out : {valid : UInt<1>, bits : UInt<4>}[2]
    connect out[0], in[1]
    connect out[1], in[0]
  public module Top :
    input in : {valid : UInt<1>, bits : UInt<4>}[2]
    output low : UInt<2>[2]
    inst swap of Swap
    connect swap.in, in
    connect low[0], bits(swap.out[0].bits, 1, 0)
    connect low[1], bits(in[0].bits, 3, 2)
