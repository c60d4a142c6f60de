// Marks the code that both backends compile: for the device under CUDA, for the host otherwise.
#pragma once

#include "kernels/base/integers.hpp"

#ifdef __CUDACC__
#define GGUF64_FN __device__ __forceinline__
#define GGUF64_TABLE __device__ constexpr
#define GGUF64_UNROLL _Pragma("unroll")
#else
#define GGUF64_FN inline __attribute__((always_inline))
#define GGUF64_TABLE inline constexpr
#ifdef GGUF64_SANITIZED  // Instrumenting unrolled loops takes minutes.
#define GGUF64_UNROLL
#else
#define GGUF64_UNROLL _Pragma("GCC unroll 32")
#endif
#endif

namespace gguf64 {

/// Drops the upper half on purpose. Device code has no other way to: even a cast there is a compile error.
GGUF64_FN u32 low_word(u64 value) { return static_cast<u32>(value); }

}  // namespace gguf64
