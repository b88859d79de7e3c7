/* Measures the cycles for compound growth, x += x * rate modulo 2^32 over a table of rates, with and without madd. */
#include <madd.h>
#include <stdio.h>

#define PERIOD_COUNT 1000

static unsigned long rates[PERIOD_COUNT];

static unsigned long step_with_mul(unsigned long x, unsigned long rate) {
    return x + x * rate;
}

static unsigned long step_with_madd(unsigned long x, unsigned long rate) {
    return __builtin_riscv_madd(x, rate);
}

/* Applies `step` to `x` for each rate. Unrolled by four with the loads first, to avoid load-use stalls. */
static inline unsigned long apply_rates(unsigned long x, unsigned long (*step)(unsigned long, unsigned long)) {
    for (const volatile unsigned long *rate = rates; rate < rates + PERIOD_COUNT; rate += 4) {
        unsigned long a = rate[0], b = rate[1], c = rate[2], d = rate[3];
        x = step(step(step(step(x, a), b), c), d);
    }
    return x;
}

static __attribute__((noipa)) unsigned long grow_with_mul(unsigned long x) {
    return apply_rates(x, step_with_mul);
}

static __attribute__((noipa)) unsigned long grow_with_madd(unsigned long x) {
    return apply_rates(x, step_with_madd);
}

static unsigned long read_cycle_count(void) {
    unsigned long cycle_count;
    __asm__ volatile("csrr %0, mcycle" : "=r"(cycle_count) : : "memory");
    return cycle_count;
}

/* Runs `kernel`, prints its cycle count and result under `name`, and returns the result. */
static unsigned long measure_kernel(const char *name, unsigned long (*kernel)(unsigned long)) {
    unsigned long start = read_cycle_count();
    unsigned long result = kernel(1);
    unsigned long elapsed = read_cycle_count() - start;
    printf("%s: %lu cycles, result %lu\n", name, elapsed, result);
    return result;
}

int main(void) {
    /* Even rates keep x odd, so it never wraps to zero. */
    for (int i = 0; i < PERIOD_COUNT; i++) rates[i] = 2 * (i % 5 + 1);
    unsigned long expected = measure_kernel("mul and add", grow_with_mul);
    return measure_kernel("madd", grow_with_madd) != expected;
}
