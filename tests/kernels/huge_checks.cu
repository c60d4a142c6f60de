#include "tests/kernels/huge_checks.hpp"

#include "kernels/cuda/launch.cuh"

namespace gguf64::testing {
namespace {

/// The grid is small, so no index of the launch itself can wrap.
template <class Test>
__global__ void count_passes(cuda::Grid grid, u64 count, Test test, unsigned long long* total) {
  unsigned long long passes = 0;
  for (u64 i = grid.thread(); i < count; i += grid.threads()) passes += test(i) ? 1 : 0;
  atomicAdd(total, passes);
}

template <class Test>
u64 count_where(u64 count, Test test) {
  const Buffer memory = cuda::allocate_on_device(sizeof(u64));
  auto* total = reinterpret_cast<unsigned long long*>(memory.get());
  cuda::check(cudaMemset(total, 0, sizeof(u64)), "to clear a count");
  cuda::Queue().launch(count_passes<Test>, {4096, 256}, count, test, total);
  u64 result = 0;
  cuda::check(cudaMemcpy(&result, total, sizeof(u64), cudaMemcpyDefault), "to read a count");
  return result;
}

__device__ u8 byte_of(const Records& records, u64 record, u64 at) {
  u64 hash = (record + 1) * 0x9E3779B97F4A7C15;
  hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9;
  return static_cast<const u8*>(records.table)[__umul64hi(hash, records.choices) * records.bytes_each + at];
}

struct Fill {
  u8* memory;
  Records records;

  __device__ bool operator()(u64 i) const {
    memory[i] = byte_of(records, i / records.bytes_each, i % records.bytes_each);
    return true;
  }
};

struct HoldsRecord {
  const u8* memory;
  Records records;
  u64 offset;
  u64 rank;
  std::array<Axis, kMaxRank> axes{};

  __device__ bool operator()(u64 i) const {
    u64 record = offset;
    u64 rest = i / records.bytes_each;
    for (u64 a = 0; a + 1 < rank; ++a) {
      record += rest % axes[a].extent * axes[a].stride;
      rest /= axes[a].extent;
    }
    return memory[i] == byte_of(records, record + rest * axes[rank - 1].stride, i % records.bytes_each);
  }
};

template <class Index>
struct FollowsRightly {
  const float* keys;
  SortSpec spec;
  const Index* indices;

  __device__ bool operator()(u64 i) const {
    const u64 column = i % spec.row_length;
    if (indices[i] >= spec.row_length) return false;
    if (column == 0) return true;
    if (indices[i - 1] >= spec.row_length) return false;
    const float before = keys[i - column + indices[i - 1]];
    const float own = keys[i - column + indices[i]];
    return before == own ? indices[i - 1] < indices[i] : (before < own) != spec.order.descending;
  }
};

}  // namespace

void poison(void* memory, u64 bytes) {
  cuda::check(cudaMemset(memory, 0xA5, bytes), "to poison memory");
  cuda::check(cudaDeviceSynchronize(), "to poison memory");
}

void fill(void* memory, const Records& records) {
  count_where(records.count * records.bytes_each, Fill{offset_by(memory, 0), records});
}

u64 right_bytes(const void* memory, const Records& records, const Layout& layout) {
  HoldsRecord test{offset_by(memory, 0), records, layout.offset, layout.axes.size()};
  std::copy(layout.axes.begin(), layout.axes.end(), test.axes.begin());
  return count_where(layout.count() * records.bytes_each, test);
}

u64 right_indices(const float* keys, u64 count, const SortSpec& spec, const void* indices) {
  return spec.index_type() == Type::I32
             ? count_where(count, FollowsRightly<u32>{keys, spec, static_cast<const u32*>(indices)})
             : count_where(count, FollowsRightly<u64>{keys, spec, static_cast<const u64*>(indices)});
}

}  // namespace gguf64::testing
