// Assertion macros for self-checking assembly programs. A failed assertion exits with its line number as the status.
#define CHECK_VALUE(register, value) li t6, value; CHECK_EQUAL(register, t6)
#define CHECK_EQUAL(left, right) beq left, right, 99f; li a0, __LINE__; tail exit; 99:
#define EXIT_PASSED li a0, 0; tail exit
