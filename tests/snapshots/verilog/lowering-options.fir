FIRRTL version 6.0.0
; flags: --disable-all-randomization --emit-separate-always-blocks
; flags: --lowering-options=explicitBitcast,disallowDeclAssignments,disallowExpressionInliningInPorts,disallowMuxInlining,exprInEventControl,disallowClockedAssertions,mitigateVivadoArrayIndexConstPropBug,emitWireInPorts,alwaysEmitBeginEnd,emitBindComments,omitVersionComment,caseInsensitiveKeywords,fixUpEmptyModules,noAlwaysComb,verifLabels,emittedLineLength=50,maximumNumberOfTermsPerExpression=4,locationInfoStyle=wrapInAtSquareBracket
; lacking in: icarus
circuit Top :
  layer Checks, bind :
  public module Empty :
    input in : UInt<4>
  public module Top :
    input clock : Clock
    input pick : UInt<2>
    input in : UInt<4>[4]
    input flag : UInt<1>
    output out : UInt<4>
    inst empty of Empty
    connect empty.in, xor(xor(xor(in[0], in[1]), xor(in[2], in[3])), xor(pick, not(in[0])))
    reg REG : UInt<4>, asClock(not(asUInt(clock))) @[Top.scala 7:3]
    reg other : UInt<4>, asClock(not(asUInt(clock)))
    when flag :
      connect REG, add(in[pick], other)
    connect other, and(mux(flag, in[0], in[1]), REG)
    connect out, REG
    intrinsic(circt_chisel_assert, clock, neq(REG, other), flag)
    intrinsic(circt_unclocked_assume, neq(REG, in[0]), flag)
    layerblock Checks :
      assert(clock, neq(REG, in[1]), flag, "a message that is too long for one line")
