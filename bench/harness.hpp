// What the kernel benchmarks share: a device, its data, and a timing loop that runs only after a check.
#pragma once

#include <functional>
#include <string>

#include "kernels/backend.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::bench {

using testing::Array;

/// One benchmark's use of the device. Its memory lasts as long as it does.
class Bench {
 public:
  explicit Bench(Backend& backend) : backend_(backend) {}

  Backend& backend() { return backend_; }

  /// `count` values that repeat a pattern.
  Values input(const Array& pattern, u64 count);
  void* output(Type type, u64 count);

  /// Values [first, first + count) of a result.
  Array read(const void* result, Type type, u64 first, u64 count);

  /// Throws unless both ends of a result are what `expected(first, count)` gives.
  void verify(const void* result, Type type, u64 count, const std::function<Array(u64, u64)>& expected);

 private:
  Backend& backend_;
  std::vector<Buffer> buffers_;
};

/// A call whose result has been verified, and what it handles.
struct Timed {
  std::function<void()> call;
  u64 values = 0;
  u64 bytes = 0;  ///< Read plus written.
};

void add(const std::string& name, Backend& backend, const std::function<Timed(Bench&)>& prepare);

void require(bool condition);

/// The type's sample, with rows of a usual length where that matters.
inline testing::Sample timed_sample(Type type) {
  return is_flat(type) ? testing::sample_of(type) : testing::sample_of(type).shaped(4096, 4);
}

/// Normally distributed, and always the same.
const Array& random_floats(u64 count);

// Each registers its benchmarks.
void add_conversions(Backend& backend);
void add_permutations(Backend& backend);
void add_sorts(Backend& backend);
void add_reductions(Backend& backend);
void add_ggml(Backend& backend, const std::string& library);

/// How many values a streaming kernel is given: in cache on the CPU, far beyond it on a GPU.
inline u64 stream_values(const Backend& backend) { return backend.is_host() ? u64{1} << 15 : u64{1} << 29; }

}  // namespace gguf64::bench
