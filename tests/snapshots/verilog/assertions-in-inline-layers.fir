FIRRTL version 4.0.0
; Clocked assertions share one Yosys alternative. Equal `has_been_reset` intrinsics share a register with an enclosing
; layer, but not with a sibling layer or with another reset.
circuit Top :
  layer A, bind :
    layer B, inline :
      layer C, inline :
  layer D, bind :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input other_reset : UInt<1>
    input a : UInt<3>
    layerblock A :
      node outer = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
      intrinsic(circt_verif_assert<label = "in_a">, intrinsic(circt_ltl_clock : UInt<1>, bits(a, 0, 0), clock), outer)
      layerblock B :
        node middle = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
        intrinsic(circt_verif_assert<label = "in_b">, intrinsic(circt_ltl_clock : UInt<1>, bits(a, 1, 1), clock), middle)
        layerblock C :
          node inner = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
          intrinsic(circt_verif_assert<label = "in_c">, intrinsic(circt_ltl_clock : UInt<1>, bits(a, 2, 2), clock), inner)
    layerblock D :
      node sibling = intrinsic(circt_has_been_reset : UInt<1>, clock, reset)
      node other = intrinsic(circt_has_been_reset : UInt<1>, clock, other_reset)
      intrinsic(circt_verif_cover, intrinsic(circt_ltl_clock : UInt<1>, andr(a), clock), and(sibling, other))
