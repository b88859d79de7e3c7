/* A minimal C library: console output, and the functions that GCC emits calls to. Debian's cross compiler has no libc. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WEAK __attribute__((weak)) /* a program can override the definition */

WEAK void *memmove(void *destination, const void *source, size_t count) {
    char *destination_bytes = destination;
    const char *source_bytes = source;
    if (destination_bytes < source_bytes)
        while (count--) *destination_bytes++ = *source_bytes++;
    else
        while (count--) destination_bytes[count] = source_bytes[count];
    return destination;
}

WEAK void *memcpy(void *destination, const void *source, size_t count) {
    return memmove(destination, source, count);
}

WEAK void *memset(void *destination, int byte, size_t count) {
    while (count--) ((char *)destination)[count] = byte;
    return destination;
}

WEAK int memcmp(const void *left, const void *right, size_t count) {
    for (const unsigned char *a = left, *b = right; count--; a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

WEAK size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

WEAK int putchar(int character) {
    unsigned char byte = character;
    write(STDOUT_FILENO, &byte, 1);
    return byte;
}

WEAK int puts(const char *text) {
    write(STDOUT_FILENO, text, strlen(text));
    return putchar('\n');
}

/* The flags and width of one printf conversion. */
struct field_format {
    int left_aligned, zero_padded, width;
};

static void print_padding(char character, int count) {
    while (count-- > 0) putchar(character);
}

/* Prints `prefix` and `length` characters of `text`, padded to `field.width`. Returns the character count. */
static int print_field(struct field_format field, const char *prefix, const char *text, int length) {
    int content_length = strlen(prefix) + length;
    int padding_length = field.width > content_length ? field.width - content_length : 0;
    if (!field.left_aligned && !field.zero_padded) print_padding(' ', padding_length);
    write(STDOUT_FILENO, prefix, strlen(prefix));
    if (!field.left_aligned && field.zero_padded) print_padding('0', padding_length);
    write(STDOUT_FILENO, text, length);
    if (field.left_aligned) print_padding(' ', padding_length);
    return content_length + padding_length;
}

/* Prints `prefix` and `value`, in the base given by the length of `digits`. Returns the character count. */
static int print_number(struct field_format field, const char *prefix, uint64_t value, const char *digits) {
    char text[20], *end = text + sizeof text, *first = end;
    size_t base = strlen(digits);
    do *--first = digits[value % base];
    while (value /= base);
    return print_field(field, prefix, first, end - first);
}

/* Prints the next of `arguments` by the conversion specification at `*format`, which follows a '%'.
 * Advances `*format` past the specification, and returns the character count. */
static int print_conversion(const char **format, va_list *arguments) {
    static const char decimal[] = "0123456789", hex[] = "0123456789abcdef", upper_hex[] = "0123456789ABCDEF";
    const char *cursor = *format;
    struct field_format field = {0};
    for (; *cursor == '-' || *cursor == '0'; cursor++) {
        if (*cursor == '-') field.left_aligned = 1;
        else field.zero_padded = 1;
    }
    for (; *cursor >= '0' && *cursor <= '9'; cursor++) field.width = 10 * field.width + *cursor - '0';
    int is_long_long = cursor[0] == 'l' && cursor[1] == 'l';
    while (*cursor == 'l' || *cursor == 'z') cursor++;
    *format = cursor + 1;

    switch (*cursor) {
    case 'd':
    case 'i': {
        int64_t value = is_long_long ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);
        return print_number(field, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value, decimal);
    }
    case 'u':
    case 'x':
    case 'X': {
        uint64_t value = is_long_long ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);
        return print_number(field, "", value, *cursor == 'u' ? decimal : *cursor == 'x' ? hex : upper_hex);
    }
    case 'p':
        return print_number(field, "0x", (uintptr_t)va_arg(*arguments, void *), hex);
    case 's': {
        const char *text = va_arg(*arguments, const char *);
        return print_field(field, "", text, strlen(text));
    }
    case 'c': {
        char character = va_arg(*arguments, int);
        return print_field(field, "", &character, 1);
    }
    case '%':
        return print_field(field, "", "%", 1);
    default:
        puts("\nprintf: only %d %i %u %x %X %p %s %c and %% are supported, with -, 0, a width, l, ll and z");
        abort();
    }
}

WEAK int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int character_count = 0;
    while (*format) {
        char character = *format++;
        if (character == '%') {
            character_count += print_conversion(&format, &arguments);
        } else {
            putchar(character);
            character_count++;
        }
    }
    va_end(arguments);
    return character_count;
}
