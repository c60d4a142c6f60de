#pragma once

#include <optional>
#include <string>

#include "gguf/finding.hpp"
#include "io/store.hpp"
#include "kernels/formats/bands.hpp"

namespace gguf64 {

/// An entry of a tensor table.
struct Tensor {
  std::string name;
  Shape shape;
  Shape true_shape;  ///< The shape before ComfyUI made its rows whole blocks; else the same.
  u32 type_id = 0;
  std::optional<Type> known_type;
  std::optional<u64> bytes;  ///< Nothing if the type is unknown or the shape is impossible.

  const Store* file = nullptr;
  u64 offset = 0;  ///< From the start of the file.
  bool big_endian = false;

  std::vector<const Tensor*> ingredients;  ///< The other tensors that go into its values, such as a scale.
  std::optional<u64> fault;                ///< Which of the model's findings stops it from being read.

  // For a tensor whose bytes are known.
  [[nodiscard]] Type type() const { return known_type.value(); }  // NOLINT(bugprone-unchecked-optional-access)
  [[nodiscard]] u64 count() const;
  [[nodiscard]] Bands bands() const;
  [[nodiscard]] Shape coordinates_of(u64 index) const;

  /// Such as "Q4_K" or "unknown(36)".
  [[nodiscard]] std::string type_name() const;

  /// "PATH: tensor 'NAME'", which starts every message about it.
  [[nodiscard]] std::string label() const;
  [[nodiscard]] Finding finding(Code code, const std::string& predicate) const;
};

using Tensors = std::vector<const Tensor*>;

/// Without those that only go into the others' values.
Tensors without_ingredients(Tensors tensors);

/// The number of values, unless the dimensions multiply past 2^63.
std::optional<u64> count_of(const Shape& shape);

/// A scalar is one row of one value.
u64 row_length_of(const Shape& shape);

/// The bytes that a shape takes, unless they are past 2^63. It is whole bands.
std::optional<u64> size_of(Type type, const Shape& shape);

/// The name with its layer's number as `*`, such as "blk.*.attn_q.weight".
std::string without_layer(std::string_view name);

/// Without trailing dimensions of 1, which ggml does not count.
Shape trimmed(Shape shape);

}  // namespace gguf64
