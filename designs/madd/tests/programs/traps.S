// Tests that traps are precise and set mcause, mepc and mtval.
#include "check.h"

// Asserts that the instruction in __VA_ARGS__ traps with `cause` and does not write a1,
// and that the preceding and following instructions each execute exactly once.
#define CHECK_TRAP(cause, ...) \
    li s1, -1; li a1, 7; li s5, 0; \
    addi s5, s5, 1; 1: __VA_ARGS__; addi s5, s5, 1; \
    CHECK_VALUE(s1, cause); CHECK_VALUE(a1, 7); CHECK_VALUE(s5, 2); CHECK_VALUE(s6, 1); la t0, 1b; CHECK_EQUAL(s2, t0)
#define CHECK_ILLEGAL(...) CHECK_TRAP(2, __VA_ARGS__); lw t0, 0(s2); CHECK_EQUAL(s3, t0)

.globl main
main:
    la t0, handler
    csrw mtvec, t0

    CHECK_TRAP(11, ecall)
    CHECK_VALUE(s3, 0)
    CHECK_TRAP(3, ebreak)
    CHECK_EQUAL(s3, s2)

    CHECK_ILLEGAL(.word 0)
    CHECK_ILLEGAL(.word -1)
    CHECK_ILLEGAL(.insn r OP_32, 7, 0x7f, a1, a1, a1)     // maddw
    CHECK_ILLEGAL(.insn r OP, 6, 0x7f, a1, a1, a1)        // one bit different from madd
    CHECK_ILLEGAL(.insn r OP, 7, 0x3f, a1, a1, a1)
    CHECK_ILLEGAL(.insn r OP, 7, 0x20, a1, a1, a1)        // `and` with the funct7 of sub
    CHECK_ILLEGAL(.insn i OP_IMM, 1, a1, a1, 32)          // slli by 32
    CHECK_ILLEGAL(.insn i OP_IMM, 1, a1, a1, 0x400)
    CHECK_ILLEGAL(.insn i LOAD, 3, a1, 0(zero))           // ld
    CHECK_ILLEGAL(.insn i LOAD, 6, a1, 0(zero))           // lwu
    CHECK_ILLEGAL(.insn s STORE, 3, a1, 0(zero))          // sd
    CHECK_ILLEGAL(.insn b BRANCH, 2, a1, a1, main)
    CHECK_ILLEGAL(.insn i JALR, 1, a1, 0(zero))
    CHECK_ILLEGAL(sret)
    CHECK_ILLEGAL(csrr a1, satp)
    CHECK_ILLEGAL(csrr a1, 0x7c0)
    CHECK_ILLEGAL(csrrw a1, mhartid, zero)
    CHECK_ILLEGAL(csrrsi a1, cycle, 1)

    la a2, main + 2
    CHECK_TRAP(0, jalr a1, a2)
    CHECK_EQUAL(s3, a2)
    CHECK_TRAP(0, jal a1, . + 6)
    CHECK_TRAP(0, beq zero, zero, . + 6)
    li s1, -1
    bne zero, zero, . + 6                           // not taken, so no trap
    wfi
    fence
    CHECK_VALUE(s1, -1)

    // A store, jump or division that follows a trapping instruction has no effect until the handler returns.
    sw zero, -4(sp)
    ecall
    sw sp, -4(sp)
    CHECK_VALUE(s7, 0)
    li s1, -1
    ecall
    j 2f
2:  CHECK_VALUE(s1, 11)
    li a1, 100
    li a2, 7
    ecall
    div a1, a1, a2
    CHECK_VALUE(a1, 14)

    // A trap saves and clears MIE, and mret restores it.
    csrsi mstatus, 8
    ecall
    CHECK_VALUE(s4, 0x1880)
    csrrci t0, mstatus, 8
    CHECK_VALUE(t0, 0x1888)
    ecall
    CHECK_VALUE(s4, 0x1800)
    csrr t0, mstatus
    CHECK_VALUE(t0, 0x1880)
    EXIT_PASSED

handler:
    mv s6, s5
    lw s7, -4(sp)
    csrr s1, mcause
    csrr s3, mtval
    csrr s4, mstatus
    csrr s2, mepc
    addi t5, s2, 4
    csrw mepc, t5
    mret
