#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "gguf/tensor.hpp"
#include "kernels/layout.hpp"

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

/// Some of a sound tensor's values, in some order. Its model must outlive it.
struct View {
  const Tensor* tensor = nullptr;
  Layout layout;                                        ///< An axis for each dimension of the view.
  std::shared_ptr<const std::vector<float>> factors{};  ///< The companion scale, if it is folded in.
  bool keeps_byte_order = false;

  /// The tensor's blocks without its companion, and its values with it. Both have its stored shape.
  static View of_blocks(const Tensor& tensor);
  static View of_values(const Tensor& tensor);

  [[nodiscard]] Type type() const { return tensor->type(); }
  [[nodiscard]] u64 count() const { return layout.count(); }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool is_swapped() const { return tensor->big_endian && !keeps_byte_order; }

  /// Whether it is one stretch of the tensor, in order.
  [[nodiscard]] bool is_contiguous() const;
  /// Whether each of its rows is whole blocks of the tensor.
  [[nodiscard]] bool keeps_blocks() const;

  /// A contiguous view with other dimensions.
  [[nodiscard]] View reshaped(const Shape& dimensions) const;
  // These throw UsageError if they name more axes than there are.
  [[nodiscard]] View sliced(const Slice& slice) const;
  [[nodiscard]] View permuted(const Permutation& order) const;
};

/// Whether the layout takes runs of whole blocks.
bool takes_whole_blocks(const Layout& merged, u64 block_values);

}  // namespace gguf64
