/* madd computes a + a * b. */
#include <madd.h>
#include <stdio.h>

int main(void) {
    printf("madd(1, 2) = %ld\n", __builtin_riscv_madd(1, 2));
    printf("madd(2, 1) = %ld\n", __builtin_riscv_madd(2, 1));
    return 0;
}
