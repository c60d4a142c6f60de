#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/buffer.hpp"
#include "kernels/hash/blake3.hpp"
#include "kernels/layout.hpp"
#include "kernels/values.hpp"

namespace gguf64 {

/// The primitive kernels of one device, from which Backend composes every operation. Arguments are already checked,
/// and never empty. Kernels that return nothing may still be running when they return.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual bool is_host() const = 0;
  /// How many values to pass at a time from one kernel to the next.
  [[nodiscard]] virtual u64 batch_values() const = 0;
  [[nodiscard]] virtual Allocator memory() const = 0;
  [[nodiscard]] virtual Allocator staging_memory() const = 0;
  [[nodiscard]] virtual u64 free_memory() const = 0;

  /// Makes this the calling thread's device.
  virtual void activate() {}
  virtual void transfer(void* to, const void* from, u64 bytes) = 0;
  /// Finishes all work, and says whether any value since the last call did not fit its new type.
  virtual bool finish() = 0;

  /// Float32 values to another float type.
  virtual void decode(const Values& values, Type to, void* out) = 0;
  /// F32, F64 or integers to a float type or I32.
  virtual void cast(const Values& values, Type to, void* out) = 0;
  /// F32 to a block type.
  virtual void encode(const Values& values, Type to, void* out) = 0;
  virtual void add(float* values, u64 count, float addend) = 0;
  /// Plain values through a merged layout.
  virtual void gather(const Values& values, const Layout& layout, void* out) = 0;
  /// F32, F64, I32 or I64.
  virtual void argsort(const Values& values, const SortSpec& spec, void* indices) = 0;
  /// Of one row of those types.
  virtual std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit) = 0;
  /// Gives a message the whole groups of a cut, which start at `bytes`.
  virtual void hash(const void* bytes, const Blake3::Cut& cut, Blake3& message) = 0;

  // These take float32 values; compare and count_bins take F32 itself.
  virtual Summary summarize(const Values& values) = 0;
  virtual Tally find_non_finite(const Values& values) = 0;
  virtual Difference compare(const Values& a, const Values& b) = 0;
  virtual void count_bins(const Values& values, Histogram& histogram) = 0;

  // Fused forms, which an engine may decline.
  virtual bool gather_as(const Values& /*values*/, const Layout& /*layout*/, Type /*to*/, void* /*out*/) {
    return false;
  }
  virtual bool hash_as_f32(const Values& /*values*/, const Blake3::Cut& /*cut*/, Blake3& /*message*/) { return false; }
};

std::unique_ptr<Engine> make_cpu_engine();
std::unique_ptr<Engine> make_cuda_engine(u32 index, void* stream);

}  // namespace gguf64
