// Tensors to be made, and the places that take them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "kernels/values.hpp"
#include "pipeline/execution.hpp"
#include "pipeline/pass.hpp"

namespace gguf64 {

/// An expression's values as some type, or the indices that sort each of its rows.
struct Product {
  std::string name;
  Expression input;
  Type type;
  std::optional<SortSpec> sort{};

  [[nodiscard]] const Tensor& origin() const { return input.origin(); }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] u64 count() const;
  /// Whether its rows are whole blocks of its type.
  [[nodiscard]] bool has_whole_rows() const;
  /// Throws if they are past 2^63.
  [[nodiscard]] u64 bytes() const;
};

/// Some of a product, on its way to a sink.
struct Portion {
  u64 product;
  Values values;  ///< In the worker's memory.
  Type type;      ///< What to convert them to: the product's type, or I8 for its blocks as they are.
  Layout region;  ///< Where they go, in values of that type.
};

class Sink {
 public:
  /// How portions may come.
  enum class Arrival : u8 { kAsTiles, kAsRanges, kInOrder };

  struct Needs {
    Arrival arrival;
    bool fetches = true;       ///< Whether it brings the values to the host.
    double scratch_bytes = 0;  ///< For each value.
  };

  virtual ~Sink() = default;

  [[nodiscard]] virtual Needs needs() const = 0;
  /// Products in different tracks advance side by side.
  [[nodiscard]] virtual u32 track_of(u64 /*product*/) const { return 0; }

  /// As Pass::compute.
  virtual Delivery take(Worker& worker, const Portion& portion) = 0;
};

void produce(std::span<const Product> products, Sink& sink, const Execution& execution);

}  // namespace gguf64
