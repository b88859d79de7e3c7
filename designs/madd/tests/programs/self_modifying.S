// Tests that fence.i makes a preceding store visible to the next instruction fetch.
#include "check.h"

.globl main
main:
    lw t0, replacement
    sw t0, 1f, t1
    fence.i
1:  li a1, 1
    CHECK_VALUE(a1, 42)
    EXIT_PASSED

replacement:
    li a1, 42
