// The one thread pool that every kernel shares.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { MAX_THREADS = 256 };

// Does units first..last-1 of a job. `scratch` is this thread's own, and aligned to a cache line.
typedef void (*Task)(void *job, ptrdiff_t first, ptrdiff_t last, uint8_t *scratch);

// Runs all the units on up to `threads` threads. Returns -1 if there was no memory for scratch.
int pool_run(Task task, void *job, ptrdiff_t units, int threads, size_t scratch_bytes);
