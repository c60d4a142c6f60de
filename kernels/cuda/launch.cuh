// The one place that sizes grids, reads block indices and checks CUDA's errors. Include it after all system
// headers: from here on, narrowing a 64-bit integer is a compile error.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "kernels/engine.hpp"

#pragma nv_diag_error 1373

namespace gguf64::cuda {

inline constexpr u32 kWarp = 32;
inline constexpr u32 kAllLanes = 0xFFFFFFFF;

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  throw DeviceError(std::string("CUDA failed ") + doing + ": " + cudaGetErrorString(status));
}

/// Every kernel's first parameter: which of how many blocks this is, in 64 bits.
class Grid {
 public:
  Grid(u64 first, u64 blocks) : first_(first), blocks_(blocks) {}
  [[nodiscard]] __device__ u64 block() const { return first_ + blockIdx.x; }
  [[nodiscard]] __device__ u64 blocks() const { return blocks_; }
  [[nodiscard]] __device__ u64 thread() const { return block() * blockDim.x + threadIdx.x; }
  [[nodiscard]] __device__ u64 threads() const { return blocks_ * blockDim.x; }

 private:
  u64 first_;
  u64 blocks_;
};

struct Geometry {
  u64 blocks;
  u32 threads;
  u32 shared_bytes = 0;
};

/// How many of `count` things are in the tile that starts at `first`.
__device__ inline u32 tile_size(u64 count, u64 first, u32 tile) {
  return count - first < tile ? low_word(count - first) : tile;
}

__host__ __device__ inline bool is_aligned(const void* pointer, u64 bytes) {
  return reinterpret_cast<u64>(pointer) % bytes == 0;
}

Buffer allocate_on_device(u64 bytes);
Buffer allocate_pinned(u64 bytes);

/// A stream, and what its kernels share.
struct Queue {
  cudaStream_t stream = nullptr;
  u32 multiprocessors = 0;
  u32 max_shared_bytes = 0;
  u32* lost = nullptr;               ///< Pinned; a kernel sets it when a value does not fit.
  Scratch results{allocate_pinned};  ///< Kernels write small results straight to the host.
  std::deque<Scratch> scratches;

  /// Device memory, apart for each level of a recursion.
  Scratch& scratch(u32 level) {
    while (scratches.size() <= level) scratches.emplace_back(allocate_on_device);
    return scratches[level];
  }

  void synchronize() const { check(cudaStreamSynchronize(stream), "while running a kernel"); }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Grid, Parameters...), Geometry geometry, const Arguments&... arguments) const {
    constexpr u64 kMaxBlocks = std::numeric_limits<i32>::max();
    if (geometry.shared_bytes > 48 * kKiB) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, narrow<int>(max_shared_bytes)),
            "to reserve shared memory");
    }
    for (u64 first = 0; first < geometry.blocks; first += kMaxBlocks) {
      const u32 blocks = narrow<u32>(std::min(kMaxBlocks, geometry.blocks - first));
      kernel<<<blocks, geometry.threads, geometry.shared_bytes, stream>>>(Grid(first, geometry.blocks), arguments...);
      check(cudaGetLastError(), "to launch a kernel");
    }
  }

  /// For a kernel that strides over `tiles`: no more blocks than can run at once.
  template <class Kernel>
  Geometry resident(Kernel kernel, u64 tiles, u32 threads) const {
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, narrow<int>(threads), 0), "to size a grid");
    return {std::min(tiles, narrow<u64>(each) * multiprocessors), threads};
  }

  /// For a kernel that strides over `count` values, a few for each thread.
  static Geometry elementwise(u64 count) { return {divide_up(count, 1024), 256}; }
};

}  // namespace gguf64::cuda
