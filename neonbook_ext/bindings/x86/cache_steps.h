// kernels/cache_steps.py for the wide binding.
#pragma once
#include <cpuid.h>
#include <stddef.h>

#include "neon.h"

enum { CAN_STREAM = 1 };

// Only AMD has this leaf. Intel's large third-level caches give one core little more bandwidth than
// memory does, so there a modest figure serves better than the true one.
static ptrdiff_t cache_bytes(void) {
  static _Atomic ptrdiff_t bytes;  // remembered, since a virtual machine traps each cpuid
  if (!bytes) {
    unsigned type = 0, shape, sets, unused;
    __get_cpuid_count(0x8000001D, 3, &type, &shape, &sets, &unused);
    bytes = type % 32 ? ((shape >> 22) + 1) * ((shape & 0xFFF) + 1) * (ptrdiff_t)(sets + 1) : 10 << 20;
  }
  return bytes;
}

INTRINSIC void finish_streams(void) { _mm_sfence(); }

INTRINSIC void expect_load(const uint8_t *source, ptrdiff_t ahead) {
  __builtin_prefetch((const void *)((uintptr_t)source + ahead), 0);
}

INTRINSIC void expect_store(const uint8_t *target, ptrdiff_t ahead) {
  __builtin_prefetch((const void *)((uintptr_t)target + ahead), 1);
}

INTRINSIC ptrdiff_t past_line_start(const uint8_t *address) { return (uintptr_t)address % 64; }
