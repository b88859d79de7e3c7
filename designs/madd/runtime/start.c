/* Startup code, and system calls through the tohost and fromhost protocol of riscv-tests.
 *
 * All global symbols are weak, so a program can override _start, tohost or exit. RAM is zero-initialized, so the
 * startup code does not clear .bss.
 */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define SYS_WRITE 64

__attribute__((weak)) volatile uint64_t tohost;
__attribute__((weak)) volatile uint64_t fromhost;

extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
int main(int argc, char **argv);

static __attribute__((used)) void run_main(void) {
    for (void (**constructor)(void) = __init_array_start; constructor < __init_array_end; constructor++)
        (*constructor)();
    char *empty_argv = NULL;
    exit(main(0, &empty_argv));
}

__attribute__((weak, naked)) void _start(void) {
    __asm__("la sp, __stack_top; tail run_main");
}

__attribute__((weak)) void exit(int status) {
    tohost = (uint32_t)status << 1 | 1;
    for (;;) {}
}

__attribute__((weak)) void abort(void) {
    __builtin_trap();
}

__attribute__((weak)) long write(int file_descriptor, const void *bytes, size_t count) {
    volatile uint64_t request[] = {SYS_WRITE, file_descriptor, (uintptr_t)bytes, count};
    __asm__ volatile("" ::: "memory"); /* compiler barrier: the host reads `bytes` */
    tohost = (uintptr_t)request;
    while (!fromhost) {}
    fromhost = 0;
    return request[0];
}
