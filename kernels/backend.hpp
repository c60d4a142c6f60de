// The kernel library's interface.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/hash/blake3.hpp"
#include "kernels/layout.hpp"
#include "kernels/values.hpp"

namespace gguf64 {

class Engine;

/// There is no GPU to use: no CUDA in this build, no driver, or no device.
struct NoDeviceError : DeviceError {
  using DeviceError::DeviceError;
};

/// A value did not fit the type it was converted to.
struct RangeError : DataError {
  using DataError::DataError;
};

/// A queue of work on one CPU core or one GPU. Every call takes any size, and gives the same bytes on every backend.
///
/// Pointers are to the backend's own memory: device pointers for CUDA. Calls run in order; those that return nothing
/// may still be running when they return, so call wait() before using their results. One thread may use a backend
/// at a time; for more parallelism, make more.
class Backend {
 public:
  static Backend cpu();
  /// Queues work on `stream`, a cudaStream_t, or else on a stream of its own. Throws DeviceError with the cause.
  static Backend cuda(u32 index = 0, void* stream = nullptr);

  explicit Backend(std::unique_ptr<Engine> engine);
  Backend(Backend&&) noexcept;
  Backend& operator=(Backend&&) noexcept;
  ~Backend();

  /// Such as "cpu (AVX2)" or "cuda:0 (NVIDIA H100)".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_host() const;
  [[nodiscard]] u64 free_memory();

  /// The backend's own memory, and the host memory that it transfers fastest.
  [[nodiscard]] Allocator memory();
  [[nodiscard]] Allocator staging_memory();

  /// Copies bytes within or between the host and the backend.
  void transfer(void* to, const void* from, u64 bytes);

  /// Finishes all work. Throws RangeError if, since the last wait, a finite value became infinite, or a value did
  /// not fit I32 or a block type.
  void wait();

  /// Writes the values as `to`: F32, F16, BF16, I32 (toward zero), a type with an encoder, or their own type, which
  /// keeps their bits. Rounds once, to nearest even; any other NaN written is the positive quiet one.
  void convert(const Values& values, Type to, void* out);

  /// Converts the values that `layout` takes, in its order. May hold them as F32 in scratch memory on the way.
  void copy(const Values& values, const Layout& layout, Type to, void* out);

  /// Adds to each value, in place.
  void add(float* values, u64 count, float addend);

  /// For each row, writes the first `spec.keep` indices of its stable sort, as `spec.index_type()`.
  void argsort(const Values& values, const SortSpec& spec, void* indices);

  /// For the Leaders of a row that these values are part of: in any order, all that are among their first `keep` and
  /// have a key of at most `limit`, and perhaps some more.
  std::vector<Ranked> contenders(const Values& values, u64 keep, Order order, u64 limit = kNoLimit);

  /// Gives `message` the values converted to `as`, which are its bytes from `offset` on.
  void hash(const Values& values, Type as, u64 offset, Blake3& message);
  Digest digest(const Values& values, Type as);

  Summary summarize(const Values& values);

  /// The values that are NaN or infinite, or whose scale byte means NaN.
  Tally find_non_finite(const Values& values);

  /// Compares as many values of any two types.
  Difference compare(const Values& a, const Values& b);

  /// Adds the values to the histogram's counts.
  void count_bins(const Values& values, Histogram& histogram);

 private:
  Engine& engine();
  void admit(const Values& values);
  void admit(const Values& values, u64 count, Type to);
  Values converted(const Values& values, Type to, Scratch& scratch);
  Values on_host(const Values& values, Scratch& scratch);
  Values sortable(const Values& values);
  void hash_on_host(const Values& values, Type as, u64 offset, Blake3& message);
  void hash_bytes(const u8* bytes, u64 size, u64 offset, Blake3& message);
  template <class Visit>
  void for_each_batch(u64 count, u64 granule, Visit visit);

  std::unique_ptr<Engine> engine_;
  Scratch between_;  ///< For convert(), which the other operations call.
  Scratch first_;
  Scratch second_;
  Scratch first_on_host_;
  Scratch second_on_host_;
};

/// The instruction sets that CPU backends can use on this machine, best first.
std::vector<std::string> instruction_sets();

/// Makes every CPU backend use one of them, in place of the best. Call it while none is working.
void use_instruction_set(const std::string& name);

}  // namespace gguf64
