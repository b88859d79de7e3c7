/* Defines the MADD instructions for C, inline assembly and .S files. Add this directory to the include path with -I. */
#ifndef MADD_H
#define MADD_H

#ifdef __ASSEMBLER__
.include "madd.inc"
#else
__asm__(".include \"madd.inc\"");

/* Returns a + a * b, truncated to XLEN bits. */
static __inline__ __attribute__((__always_inline__)) long __builtin_riscv_madd(long a, long b) {
    long result;
    __asm__("madd %0, %1, %2" : "=r"(result) : "r"(a), "r"(b));
    return result;
}

#if __riscv_xlen == 64
/* Returns a + a * b, truncated to 32 bits. */
static __inline__ __attribute__((__always_inline__)) int __builtin_riscv_maddw(int a, int b) {
    int result;
    __asm__("maddw %0, %1, %2" : "=r"(result) : "r"(a), "r"(b));
    return result;
}
#endif

#endif
#endif
