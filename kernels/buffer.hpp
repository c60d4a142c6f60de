#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// Owned memory, aligned for any kernel. What it holds at first is unspecified.
using Buffer = std::unique_ptr<u8, void (*)(void*)>;

/// One kind of memory: the host's, a GPU's, or pinned host memory.
using Allocator = Buffer (*)(u64 bytes);

Buffer allocate_on_host(u64 bytes);

/// Working memory that grows to the largest size asked of it.
class Scratch {
 public:
  explicit Scratch(Allocator allocate = allocate_on_host) : allocate_(allocate) {}

  /// Room for `count` values. Growing loses the contents.
  template <class T = u8>
  T* reserve(u64 count) {
    const u64 bytes = count * sizeof(T);
    if (bytes > capacity_) {
      buffer_.reset();
      capacity_ = 0;
      const u64 rounded = round_up(bytes, std::clamp(std::bit_floor(bytes) / 8, 64 * kKiB, 16 * kMiB));
      buffer_ = allocate_(rounded);
      capacity_ = rounded;
    }
    return static_cast<T*>(static_cast<void*>(buffer_.get()));
  }

 private:
  Allocator allocate_;
  Buffer buffer_{nullptr, nullptr};
  u64 capacity_ = 0;
};

}  // namespace gguf64
