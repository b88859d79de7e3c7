FIRRTL version 4.0.0
; Parentheses and casts appear only where required or clarifying, and temporaries are named after their operands.
circuit Top :
  public module Top :
    input a : UInt<8>
    input b : UInt<8>
    input s : SInt<8>
    input t : SInt<8>
    input pick : UInt<3>
    input words : UInt<5>[5]
    output sum : UInt<8>
    output carry : UInt<1>
    output mixed : UInt<8>
    output flags : UInt<3>
    output quotient : SInt<9>
    output shifted : UInt<8>
    output word : UInt<5>
    output product : UInt<4>

    node total = add(a, b)
    connect sum, tail(total, 1)
    connect carry, head(total, 1)
    connect mixed, or(and(a, not(b)), xor(a, tail(sub(a, tail(sub(b, a), 1)), 1)))
    connect flags, cat(or(and(lt(s, t), orr(a)), eq(b, UInt(3))), cat(xor(xorr(a), xorr(b)), gt(a, UInt(7))))
    connect quotient, div(s, t)
    connect shifted, xor(asUInt(dshr(s, pick)), a)
    connect word, words[pick]
    connect product, bits(mul(a, b), 11, 8)
