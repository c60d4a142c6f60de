#pragma once

#include <optional>
#include <span>
#include <string>

#include "pipeline/execution.hpp"
#include "pipeline/worker.hpp"

namespace gguf64 {

/// A tensor to be made: a view's values as some type, or the indices that sort them.
struct Product {
  std::string name;
  View view;
  Type type;
  std::optional<SortSpec> sort{};
  bool rearranged = false;            ///< Whether a view or a sort has changed the tensor.
  std::optional<Shape> dimensions{};  ///< What the view's values are taken as, if not its own shape.
  float addend = 0;                   ///< Added to each value, in float32 and on the host: it is for small tensors.

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] u64 count() const;
  /// Whether its rows are whole blocks of its type.
  [[nodiscard]] bool has_whole_rows() const;
  /// Throws if they are past 2^63.
  [[nodiscard]] u64 bytes() const;
};

/// Where products go. It takes their pieces in any order, from any thread.
class Sink {
 public:
  /// The turn that a sink uses to put pieces in order.
  static constexpr u32 kTurn = 1;

  virtual ~Sink() = default;

  /// Adds what the sink costs, and needs, to a workload that has a job for each product.
  virtual void prepare(Workload& workload) const = 0;

  /// Takes a product's values from `first` on, which it converts to the product's type.
  virtual void take(Worker& worker, u64 product, u64 first, const Values& values) = 0;
};

void produce(std::span<const Product> products, Sink& sink, const Execution& execution);

}  // namespace gguf64
