// Tests CSR instructions in back-to-back sequences, where each depends on the preceding instruction.
#include "check.h"

.globl main
main:
    li a1, 0xf0f0
    csrw mscratch, a1
    csrrsi a1, mscratch, 0x1f
    csrrc a2, mscratch, a1
    csrrci a3, mscratch, 3
    csrrs a4, mscratch, a1
    csrrwi a5, mscratch, 21
    csrrw a6, mscratch, a5
    csrr a7, mscratch
    CHECK_VALUE(a1, 0xf0f0)
    CHECK_VALUE(a2, 0xf0ff)
    CHECK_VALUE(a3, 0x000f)
    CHECK_VALUE(a4, 0x000c)
    CHECK_VALUE(a5, 0xf0fc)
    CHECK_VALUE(a6, 21)
    CHECK_VALUE(a7, 0xf0fc)

    csrr a1, mhartid
    CHECK_VALUE(a1, 0)
    csrr a1, misa
    CHECK_VALUE(a1, 0x40801100)
    li a1, -1
    csrw mepc, a1
    csrr a1, mepc
    CHECK_VALUE(a1, -4)

    // A write overrides a counter's increment, and the low half carries into the high half.
    li a1, -2
    csrwi minstreth, 5
    csrw minstret, a1
    csrr a2, minstret
    div zero, a1, a1
    csrr a3, instreth
    csrr a4, instret
    CHECK_VALUE(a2, -2)
    CHECK_VALUE(a3, 6)
    CHECK_VALUE(a4, 1)

    csrwi mcycleh, 9
    csrw mcycle, a1
    csrr a2, mcycle
    nop
    csrr a3, cycleh
    csrr a4, cycle
    CHECK_VALUE(a2, -2)
    CHECK_VALUE(a3, 10)
    CHECK_VALUE(a4, 1)

    // An instruction that traps does not retire.
    la t0, 1f
    csrw mtvec, t0
    csrw minstret, zero
    ecall
1:  csrr a1, minstret
    CHECK_VALUE(a1, 0)
    EXIT_PASSED
