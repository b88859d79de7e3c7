#pragma once
#include <stddef.h>

#define STDOUT_FILENO 1

long write(int file, const void *bytes, size_t count);
