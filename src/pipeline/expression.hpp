#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "gguf/tensor.hpp"
#include "kernels/layout.hpp"
#include "pipeline/slice.hpp"

namespace gguf64 {

/// How a tensor is made from stored ones. Building one reads nothing: the Evaluator gives any part of it on demand.
/// It is cheap to copy, and the models of its tensors must outlive it.
class Expression {
 public:
  struct Stored;
  struct Strided;
  struct Joined;
  struct Scaled;
  struct Shifted;
  using Node = std::variant<Stored, Strided, Joined, Scaled, Shifted>;

  /// A sound tensor's own values. Model::values() gives those that it means.
  static Expression stored(const Tensor& tensor);
  /// Its bytes as they are in the file, as one row of I8.
  static Expression file_bytes(const Tensor& tensor);
  /// One after the other along their last axis, in which alone they may differ. Their values are float32.
  static Expression joined(std::vector<Expression> parts);

  // These throw UsageError if the shape does not suit.
  [[nodiscard]] Expression reshaped(const Shape& shape) const;
  [[nodiscard]] Expression sliced(const Slice& slice) const;
  [[nodiscard]] Expression permuted(const Permutation& order) const;

  /// Cuts the values into as many equal stretches as there are factors, and multiplies each by its own.
  [[nodiscard]] Expression times(Expression factors) const;
  [[nodiscard]] Expression plus(float addend) const;

  /// The little-endian bytes of a tensor of this shape and type, as I8. Nothing if a value has changed, or if a block,
  /// a row with a scale or a band has been broken up.
  [[nodiscard]] std::optional<Expression> as_bytes() const;

  [[nodiscard]] const Node& node() const;
  /// The tensor that messages name: the first one that it is made of.
  [[nodiscard]] const Tensor& origin() const;
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] u64 count() const;
  /// The stored type, or F32 after any arithmetic.
  [[nodiscard]] Type type() const;

  /// Where its values lie among those of the expression that it is a slice or a permutation of, if it is one.
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] bool is_strided() const;
  [[nodiscard]] std::vector<Expression> operands() const;

 private:
  struct Body;

  Expression(Node node, const Tensor& origin, Shape shape, Type type);

  [[nodiscard]] Strided with_own_axes(u64 least_axes, std::string_view asker) const;
  [[nodiscard]] Expression from_strided(Strided strided) const;

  std::shared_ptr<const Body> body_;
};

struct Expression::Stored {
  enum class Form : u8 { kValues, kLittleEndianBytes, kFileBytes };
  const Tensor* tensor;
  Form form;
};

struct Expression::Strided {
  Expression input;
  Layout layout;
};

struct Expression::Joined {
  std::vector<Expression> parts;
};

struct Expression::Scaled {
  Expression input;
  Expression factors;
};

struct Expression::Shifted {
  Expression input;
  float addend;
};

}  // namespace gguf64
