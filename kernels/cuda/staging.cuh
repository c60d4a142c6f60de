// Moves tiles between global and shared memory, 16 bytes per thread wherever the address allows.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace gguf64::cuda {

/// `Count` values that move as one access.
template <class T, u32 Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Packet {
  std::array<T, Count> items;

  __device__ static Packet load(const void* from) { return *static_cast<const Packet*>(from); }
  __device__ void store(void* to) const { *static_cast<Packet*>(to) = *this; }

  /// To global memory. The compiler splits a plain store of narrow items, which halves its speed.
  __device__ void write(void* to) const {
    if constexpr (sizeof(Packet) == sizeof(uint4)) {
      __stwb(static_cast<uint4*>(to), std::bit_cast<uint4>(*this));
    } else if constexpr (sizeof(Packet) == sizeof(uint2)) {
      __stwb(static_cast<uint2*>(to), std::bit_cast<uint2>(*this));
    } else {
      store(to);
    }
  }
};

using Line = Packet<u32, 4>;

__device__ inline void await_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// Starts to copy `bytes` to a 16-byte-aligned tile. `Padded` leaves 16 bytes after every 128.
template <u32 Threads, bool Padded = false>
__device__ inline void start_staging(u8* tile, const u8* from, u32 bytes) {
  const auto place = [tile](u32 at) { return tile + (Padded ? at + at / 128 * 16 : at); };
  const u32 in_lines = is_aligned(from, 16) ? bytes / 16 * 16 : 0;
#pragma unroll 1
  for (u32 at = 16 * threadIdx.x; at < in_lines; at += 16 * Threads) __pipeline_memcpy_async(place(at), from + at, 16);
#pragma unroll 1
  for (u32 at = in_lines + threadIdx.x; at < bytes; at += Threads) *place(at) = from[at];
}

/// The same, and then waits until the whole block can read them.
template <u32 Threads, bool Padded = false>
__device__ inline void stage(u8* tile, const u8* from, u32 bytes) {
  start_staging<Threads, Padded>(tile, from, bytes);
  await_copies();
}

/// Copies out a tile that the whole block has written.
template <u32 Threads>
__device__ inline void unstage(u8* to, const u8* tile, u32 bytes) {
  __syncthreads();
  const u32 in_lines = is_aligned(to, 16) ? bytes / 16 * 16 : 0;
#pragma unroll 1
  for (u32 at = 16 * threadIdx.x; at < in_lines; at += 16 * Threads) Line::load(tile + at).store(to + at);
#pragma unroll 1
  for (u32 at = in_lines + threadIdx.x; at < bytes; at += Threads) to[at] = tile[at];
}

}  // namespace gguf64::cuda
