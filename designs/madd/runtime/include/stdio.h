#pragma once
#include <stddef.h>

int printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
int putchar(int character);
int puts(const char *text);
