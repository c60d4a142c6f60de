// Cuts a permutation so that both its source and its result move in long runs. Without that, each chunk of the result
// would sweep the whole source again, and time would grow with the square of the size.
#pragma once

#include "kernels/layout.hpp"

namespace gguf64 {

/// The shortest range of a layout's values that takes its source in runs of `run_values`, or in the longest there are.
u64 slab_values(const Layout& layout, u64 run_values);

/// Boxes of one size that cover a layout's values.
class Tiling {
 public:
  struct Limits {
    u64 most_values;          ///< Of a tile, unless its runs would then be shorter than a block.
    u64 granule = 1;          ///< Its runs in the result start and end on multiples of this...
    u64 reads_per_write = 1;  ///< ...and are this many times as long as those in the source.
  };

  Tiling(const Layout& layout, Limits limits);

  [[nodiscard]] u64 tiles() const;
  /// Of the largest.
  [[nodiscard]] u64 tile_values() const;
  /// As a layout over the result. Those at the far edges are smaller.
  [[nodiscard]] Layout tile(u64 index) const;

 private:
  std::vector<u64> extents_;
  std::vector<u64> sides_;
};

}  // namespace gguf64
