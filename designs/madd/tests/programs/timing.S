// Tests the instruction cycle counts listed in docs/madd.md.
#include "check.h"

// Asserts that the instruction sequence in __VA_ARGS__ executes in `cycles` cycles.
#define CHECK_CYCLES(cycles, ...) csrr s1, mcycle; __VA_ARGS__; csrr s2, mcycle; sub s2, s2, s1; CHECK_VALUE(s2, cycles + 1)

.globl main
main:
    li a1, 3
    CHECK_CYCLES(3, add a1, a1, a1; add a1, a1, a1; add a1, a1, a1)
    CHECK_CYCLES(3, mul a1, a1, a1; mul a1, a1, a1; mul a1, a1, a1)
    CHECK_CYCLES(3, madd a1, a1, a1; madd a1, a1, a1; madd a1, a1, a1)
    CHECK_CYCLES(34, div a1, a1, a1)
    CHECK_CYCLES(68, div a1, a1, a1; rem a1, a1, a1)
    CHECK_CYCLES(2, lw a1, -8(sp); addi a2, a2, 11)        // no stall, although the rs2 field equals a1's index, 11
    CHECK_CYCLES(3, lw a1, -8(sp); madd a2, a2, a1)
    CHECK_CYCLES(2, lw zero, -8(sp); li a2, 0)
    CHECK_CYCLES(1, lh a1, -7(sp))
    CHECK_CYCLES(2, lw a1, -7(sp))
    CHECK_CYCLES(2, sh a1, -5(sp))
    CHECK_CYCLES(1, bnez zero, 1f; 1:)
    CHECK_CYCLES(3, beqz zero, 1f; 1:)
    CHECK_CYCLES(3, j 1f; 1:)
    CHECK_CYCLES(4, fence.i)
    EXIT_PASSED
