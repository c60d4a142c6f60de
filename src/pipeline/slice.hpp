#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// A half-open range of an axis, as Python reads it: a bound may be missing or negative.
struct Range {
  std::optional<i64> start;
  std::optional<i64> stop;
};
using Slice = std::vector<Range>;

/// Axis i of the output is axis [i] of the input; axes left out stay in place.
using Permutation = std::vector<u64>;

// "A:B,C:D" and "1,0,2". Both throw UsageError.
Slice parse_slice(std::string_view text);
Permutation parse_permutation(std::string_view text);

}  // namespace gguf64
