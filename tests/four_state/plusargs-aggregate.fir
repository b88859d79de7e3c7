FIRRTL version 3.3.0
; An aggregate plusarg is a packed value: the first field and the last element are the most significant.
; plusarg: +packed=1234
circuit Top :
  intmodule Plusarg :
    output found : UInt<1>
    output result : {a : UInt<8>, b : UInt<8>}
    intrinsic = circt_plusargs_value
    parameter FORMAT = "packed=%h"
  module Top :
    input clock : Clock
    input reset : UInt<1>
    inst from_module of Plusarg
    node arg = intrinsic(circt_plusargs_value<FORMAT = "packed=%h"> : {found : UInt<1>, result : {a : UInt<4>, b : UInt<4>[2], c : UInt<4>}})
    when not(reset) :
      assert(clock, and(arg.found, from_module.found), UInt(1), "found")
      assert(clock, eq(cat(cat(arg.result.a, arg.result.b[0]), cat(arg.result.b[1], arg.result.c)), UInt(0h1324)), UInt(1), "expression")
      assert(clock, eq(cat(from_module.result.b, from_module.result.a), UInt(0h3412)), UInt(1), "intmodule")
      stop(clock, UInt(1), 0)
