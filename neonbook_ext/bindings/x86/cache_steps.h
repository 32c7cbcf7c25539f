// kernels/cache_steps.py for the wide binding.
#pragma once
#include <stddef.h>

#include "neon.h"

enum { CAN_STREAM = 1 };

INTRINSIC void finish_streams(void) { _mm_sfence(); }

INTRINSIC void expect_load(const uint8_t *source, ptrdiff_t ahead) {
  __builtin_prefetch((const void *)((uintptr_t)source + ahead), 0);
}

INTRINSIC void expect_store(const uint8_t *target, ptrdiff_t ahead) {
  __builtin_prefetch((const void *)((uintptr_t)target + ahead), 1);
}

INTRINSIC ptrdiff_t past_line_start(const uint8_t *address) { return (uintptr_t)address % 64; }
