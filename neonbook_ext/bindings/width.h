// The build defines BLOCKS for each back end: 1 for NEON and SIMDe, 2 for AVX2, 4 for AVX-512.
#pragma once
#define VECTOR_BYTES (16 * BLOCKS)
