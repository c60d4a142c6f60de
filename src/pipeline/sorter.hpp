#pragma once

#include <map>
#include <mutex>

#include "kernels/leaders.hpp"
#include "pipeline/product.hpp"

namespace gguf64 {

/// Makes the products that are indices. Rows are sorted whole, but for the first few of a long one: those are kept as
/// its chunks go by, in memory that follows their number.
class Sorter {
 public:
  explicit Sorter(Sink& sink) : sink_(sink) {}

  /// Gives a task the chunks and the memory of this sort.
  static void adapt(Task& task, const SortSpec& sort);
  /// For Pass::foresee; empty unless some rows are long and sorted whole.
  static std::function<double(u64)> forecast_for(std::span<const Product> products);

  /// As Pass::compute.
  Delivery compute(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort);

 private:
  struct OpenRow {
    OpenRow(const SortSpec& sort, Type type) : leaders(sort, type) {}

    std::mutex mutex;
    Leaders leaders;
    u64 values_seen = 0;
  };
  struct RowId {
    u64 product;
    u64 row;
    auto operator<=>(const RowId&) const = default;
  };

  Delivery sort_rows(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort);
  Delivery sift(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort);
  OpenRow& open_row(RowId id, const SortSpec& sort, Type type);
  void close_row(RowId id, OpenRow& row, const SortSpec& sort);

  Sink& sink_;
  std::mutex mutex_;
  std::map<RowId, OpenRow> open_rows_;
};

}  // namespace gguf64
