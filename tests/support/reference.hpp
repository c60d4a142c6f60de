// Slow, plain forms of the kernels, which share no code with them.
#pragma once

#include "kernels/layout.hpp"
#include "tests/support/vectors.hpp"

namespace gguf64::testing {

/// The values of a plain type.
std::vector<Exact> exact_values(const Array& array);

/// Rounds to the nearest value of a plain type, ties to even; to an integer, toward zero.
Array rounded(const std::vector<Exact>& values, Type to);

/// The plain values that a layout takes.
Array gathered(const Array& source, const Layout& layout);

Array argsorted(const std::vector<Exact>& values, const SortSpec& spec);

/// The type's tensor in types.gguf or forks.gguf, and the values that ggml or the fork gives for it. F8_E4M3's are by
/// its definition.
struct Sample {
  Array stored;
  Array decoded;

  /// Other rows, made of this sample's scales and blocks.
  [[nodiscard]] Sample shaped(u64 row_length, u64 rows) const;
};
const Sample& sample_of(Type type);

}  // namespace gguf64::testing
