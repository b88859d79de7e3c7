# Defines the madd and maddw instructions as GNU assembler macros.
#
#     madd  rd, rs1, rs2       rd = rs1 + rs1 * rs2
#     maddw rd, rs1, rs2       rd = the low 32 bits of rs1 + rs1 * rs2, sign-extended (RV64 only)

.ifndef .Lmadd_xlen

# The assembler has no symbol for XLEN, so compute it from the size of an address, in a section that the linker discards.
.pushsection .madd.xlen, "e"
.Lmadd_address:
    .dc.a 0
    .set .Lmadd_xlen, 8 * (. - .Lmadd_address)
.popsection

# Encodes the instruction `name` with `opcode`. Validates `rd`, `rs1` and `rs2` first, because .insn would encode a
# floating-point register as the integer register with the same index.
.macro madd_encode name, opcode, rd, rs1, rs2
    .set .Lmadd_register_count, 0
    .irp operand, \rd, \rs1, \rs2
        .set .Lmadd_is_register, 0
        .irp register, zero,ra,sp,gp,tp,fp,t0,t1,t2,t3,t4,t5,t6,a0,a1,a2,a3,a4,a5,a6,a7,s0,s1,s2,s3,s4,s5,s6,s7,s8,s9,s10,s11
            .ifc \operand, \register
                .set .Lmadd_is_register, 1
            .endif
        .endr
        .irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
            .ifc \operand, x\number
                .set .Lmadd_is_register, 1
            .endif
        .endr
        .if .Lmadd_is_register
            .set .Lmadd_register_count, .Lmadd_register_count + 1
        .else
            .error "\name expects three integer registers, found \operand"
        .endif
    .endr
    .if .Lmadd_register_count == 3
        .insn r \opcode, 0b111, 0b1111111, \rd, \rs1, \rs2
    .endif
.endm

.macro madd rd:req, rs1:req, rs2:req
    madd_encode madd, OP, \rd, \rs1, \rs2
.endm

.macro maddw rd:req, rs1:req, rs2:req
    .if .Lmadd_xlen == 64
        madd_encode maddw, OP_32, \rd, \rs1, \rs2
    .else
        .error "maddw requires RV64; on RV32, use madd"
    .endif
.endm

.endif
