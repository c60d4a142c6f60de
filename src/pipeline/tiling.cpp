#include "pipeline/tiling.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace gguf64 {
namespace {

using Sizes = std::vector<u64>;

/// A run of the source is at least a block.
constexpr u64 kLeastRun = 256;

u64 product_of(const Sizes& sizes) { return std::ranges::fold_left(sizes, u64{1}, std::multiplies{}); }

Sizes axes_in_order(const Layout& merged) {
  Sizes axes(merged.axes.size());
  std::ranges::iota(axes, 0);
  return axes;
}

/// Grows the sides along these axes, one after the other, until they hold runs of `wanted` values.
void lengthen_runs(Sizes& sides, const Layout& merged, const Sizes& axes, u64 wanted) {
  u64 run = 1;
  for (const u64 axis : axes) {
    const u64 extent = merged.axes[axis].extent;
    sides[axis] = std::clamp(divide_up(wanted, run), sides[axis], extent);
    if (sides[axis] < extent) return;
    run *= extent;
  }
}

void align_runs(Sizes& sides, const Layout& merged, u64 granule) {
  u64 run = 1;
  for (u64 axis = 0; axis < sides.size(); ++axis) {
    const u64 extent = merged.axes[axis].extent;
    const u64 step = granule / std::gcd(run, granule);
    sides[axis] = extent % step == 0 ? round_up(sides[axis], step) : extent;
    if (sides[axis] < extent) return;
    run *= extent;
  }
}

}  // namespace

u64 slab_values(const Layout& layout, u64 run_values) {
  const Layout merged = layout.merged();
  Sizes sides(merged.axes.size(), 1);
  lengthen_runs(sides, merged, merged.axes_by_stride(), run_values);
  u64 slab = 1;
  u64 faster_values = 1;
  for (u64 axis = 0; axis < sides.size(); ++axis) {
    if (sides[axis] > 1) slab = faster_values * sides[axis];
    faster_values *= merged.axes[axis].extent;
  }
  return slab;
}

Tiling::Tiling(const Layout& layout, Limits limits) {
  const Layout merged = layout.merged();
  extents_ = merged.extents();
  const auto sides_for = [&](u64 read_run, u64 written_run) {
    Sizes sides(extents_.size(), 1);
    lengthen_runs(sides, merged, merged.axes_by_stride(), read_run);
    lengthen_runs(sides, merged, axes_in_order(merged), written_run);
    align_runs(sides, merged, limits.granule);
    return sides;
  };
  u64 read_run = kLeastRun;
  u64 written_run = kLeastRun;
  sides_ = sides_for(read_run, written_run);
  while (sides_ != extents_) {
    const bool grows_writes = written_run < limits.reads_per_write * read_run;
    const u64 next_read_run = grows_writes ? read_run : 2 * read_run;
    const u64 next_written_run = grows_writes ? 2 * written_run : written_run;
    const Sizes larger = sides_for(next_read_run, next_written_run);
    if (product_of(larger) > limits.most_values) break;
    read_run = next_read_run;
    written_run = next_written_run;
    sides_ = larger;
  }
  // Less than a doubling is left, and the writes gain most from it.
  for (u64 eighths = 15; eighths > 8; --eighths) {
    const Sizes larger = sides_for(read_run, written_run / 8 * eighths);
    if (product_of(larger) > limits.most_values) continue;
    sides_ = larger;
    break;
  }
}

u64 Tiling::tiles() const {
  u64 tiles = 1;
  for (u64 axis = 0; axis < sides_.size(); ++axis) tiles *= divide_up(extents_[axis], sides_[axis]);
  return tiles;
}

u64 Tiling::tile_values() const { return product_of(sides_); }

Layout Tiling::tile(u64 index) const {
  Layout tile = Layout::dense(extents_);
  for (u64 axis = 0; axis < sides_.size(); ++axis) {
    const u64 across = divide_up(extents_[axis], sides_[axis]);
    const u64 start = index % across * sides_[axis];
    tile.offset += start * tile.axes[axis].stride;
    tile.axes[axis].extent = std::min(sides_[axis], extents_[axis] - start);
    index /= across;
  }
  return tile;
}

}  // namespace gguf64
