// Fills and checks device memory with data that depends on its position. Each check counts the right outputs, so
// one that skipped some would fail too.
#pragma once

#include "kernels/layout.hpp"
#include "kernels/values.hpp"

namespace gguf64::testing {

/// A sequence of records, each picked from a table on the device by a hash of its position.
struct Records {
  const void* table;
  u64 choices;
  u64 bytes_each;
  u64 count;
};

void poison(void* memory, u64 bytes);
void fill(void* memory, const Records& records);

/// Counts the bytes of `memory` that hold the records at the positions that `layout` takes.
u64 right_bytes(const void* memory, const Records& records, const Layout& layout);

/// Counts the indices that lie in their row and rightly follow the one before. If all do, each row is a stable sort.
u64 right_indices(const float* keys, u64 count, const SortSpec& spec, const void* indices);

}  // namespace gguf64::testing
