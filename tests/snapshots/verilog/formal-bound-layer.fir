FIRRTL version 4.0.0
; With a flavor for formal tools, `SYNTHESIS` excludes prints, but no assertion and no bound layer.
; flags: --verification-flavor=immediate --disable-all-randomization --lowering-options=omitVersionComment
circuit Top :
  layer Verification, bind :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    layerblock Verification :
      printf(clock, a, "first\n")
      intrinsic(circt_chisel_ifelsefatal<format = "second">, clock, b, a)
      printf(clock, a, "third\n")
      cover(clock, b, a, "")
      node next_b = intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, b)
      intrinsic(circt_verif_assume, intrinsic(circt_ltl_clock : UInt<1>, next_b, clock))
