FIRRTL version 6.0.0
; The MADD instructions for an RV64 core, as a combinational unit:
;
;     madd  rd, rs1, rs2       rd = rs1 + rs1 * rs2
;     maddw rd, rs1, rs2       rd = the low 32 bits of rs1 + rs1 * rs2, sign-extended
;
; The inputs are an instruction and the values of its source registers. If `decoded.valid`, `result` is the value for rd.
circuit Madd64 :
  type Decoded = {
    valid : UInt<1>,            ; madd or maddw; if 0, the other fields are undefined
    narrow : UInt<1>,           ; maddw
    rd : UInt<5>,
    rs1 : UInt<5>,
    rs2 : UInt<5> }

  public module Madd64 :
    input instruction : UInt<32>
    output decoded : Decoded
    input rs1_value : UInt<64>
    input rs2_value : UInt<64>
    output result : UInt<64>

    inst decode of Madd64Decode
    connect decode.instruction, instruction
    connect decoded, decode.decoded

    inst execute of Madd64Execute
    connect execute.narrow, decoded.narrow
    connect execute.a, rs1_value
    connect execute.b, rs2_value
    connect result, execute.result

  module Madd64Decode :
    input instruction : UInt<32>
    output decoded : Decoded

    node opcode = bits(instruction, 6, 0)
    node funct3 = bits(instruction, 14, 12)
    node funct7 = bits(instruction, 31, 25)
    node op = eq(opcode, UInt(0b0110011))
    node op_32 = eq(opcode, UInt(0b0111011))
    node is_madd = and(eq(funct7, UInt(0b1111111)), eq(funct3, UInt(0b111)))

    connect decoded.valid, and(or(op, op_32), is_madd)
    connect decoded.narrow, op_32
    connect decoded.rd, bits(instruction, 11, 7)
    connect decoded.rs1, bits(instruction, 19, 15)
    connect decoded.rs2, bits(instruction, 24, 20)

  module Madd64Execute :
    input narrow : UInt<1>
    input a : UInt<64>
    input b : UInt<64>
    output result : UInt<64>

    ; The low bits of a sum or product depend only on the operands' low bits, so both widths share one multiplier.
    node sum = add(a, mul(a, b))
    when narrow :
      connect result, asUInt(pad(asSInt(bits(sum, 31, 0)), 64))
    else :
      connect result, bits(sum, 63, 0)
