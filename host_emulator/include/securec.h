// The bounds-checked copies that come with CANN.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

static inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count) {
    if (!to || !from) {
        return EINVAL;
    }
    if (capacity == 0 || count > capacity) {
        return ERANGE;
    }
    memmove(to, from, count);
    return EOK;
}

static inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count) {
    return memmove_s(to, capacity, from, count);
}

static inline errno_t memset_s(void* to, size_t capacity, int value, size_t count) {
    if (!to) {
        return EINVAL;
    }
    memset(to, value, count < capacity ? count : capacity);
    return capacity == 0 || count > capacity ? ERANGE : EOK;
}

static inline errno_t strcpy_s(char* to, size_t capacity, const char* from) {
    return memcpy_s(to, capacity, from, from ? strlen(from) + 1 : 0);
}

static inline errno_t strcat_s(char* to, size_t capacity, const char* from) {
    const size_t length = to ? strnlen(to, capacity) : 0;
    return strcpy_s(to + length, capacity - length, from);
}

// Each gives -1 where the text does not fit.
static inline int vsnprintf_s(char* to, size_t capacity, size_t most, const char* pattern, va_list values) {
    const size_t room = most < capacity ? most + 1 : capacity;
    const int length = vsnprintf(to, room, pattern, values);
    return (size_t)length < room ? length : -1;
}

static inline int snprintf_s(char* to, size_t capacity, size_t most, const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const int length = vsnprintf_s(to, capacity, most, pattern, values);
    va_end(values);
    return length;
}

#define sprintf_s(to, capacity, ...) snprintf_s(to, capacity, capacity, __VA_ARGS__)
