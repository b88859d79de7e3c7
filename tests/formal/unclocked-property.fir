FIRRTL version 4.0.0
; fails with: proof did fail
circuit Top :
  public module Top :
    input a : UInt<1>
    input b : UInt<1>
    when a :
      intrinsic(circt_verif_assert, intrinsic(circt_ltl_and : UInt<1>, a, b))
