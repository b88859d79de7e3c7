/* Tests the runtime's subset of the C library. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static volatile size_t three = 3;
static char buffer[8];

static __attribute__((constructor)) void initialize_buffer(void) {
    memset(buffer, '.', three + three);
}

int main(void) {
    printf("%d %i %u %x %X %ld %zu %p\n", INT_MIN, 0, UINT_MAX, 0xbeefu, 0xbeefu, -5L, sizeof(int32_t), (void *)16);
    printf("%lld %llu\n", LLONG_MIN, ULLONG_MAX);
    int character_count = printf("[%5d|%-5d|%05d|%2d|%4s|%-3c|%%]\n", -42, -42, -42, 1234, "ab", 'c');
    memcpy(buffer, "abc", three);
    memmove(buffer + 1, buffer, three);
    puts(buffer);
    printf("%d %zu %d\n", character_count, strlen(buffer), memcmp(buffer, "aa\xff", three) < 0);
}
