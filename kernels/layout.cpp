#include "kernels/layout.hpp"

#include <algorithm>
#include <numeric>

namespace gguf64 {

Layout Layout::dense(const std::vector<u64>& shape) {
  Layout layout;
  u64 stride = 1;
  for (const u64 extent : shape) {
    layout.axes.push_back({extent, stride});
    stride *= extent;
  }
  return layout;
}

u64 Layout::count() const {
  u64 product = 1;
  for (const Axis& axis : axes) product *= axis.extent;
  return product;
}

std::vector<u64> Layout::extents() const {
  std::vector<u64> result(axes.size());
  std::ranges::transform(axes, result.begin(), &Axis::extent);
  return result;
}

std::vector<u64> Layout::axes_by_stride() const {
  std::vector<u64> numbers(axes.size());
  std::ranges::iota(numbers, 0);
  std::ranges::sort(numbers, {}, [&](u64 axis) { return axes[axis].stride; });
  return numbers;
}

u64 Layout::span() const {
  if (count() == 0) return 0;
  u64 last = 0;
  for (const Axis& axis : axes) last += (axis.extent - 1) * axis.stride;
  return last + 1;
}

u64 Layout::index_of(u64 position) const {
  u64 index = offset;
  for (const Axis& axis : axes) {
    index += position % axis.extent * axis.stride;
    position /= axis.extent;
  }
  return index;
}

Layout Layout::merged() const {
  if (count() <= 1) return {offset, {{count(), 1}}};
  Layout result{offset, {}};
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!result.axes.empty() && result.axes.back().extent * result.axes.back().stride == axis.stride) {
      result.axes.back().extent *= axis.extent;
    } else {
      result.axes.push_back(axis);
    }
  }
  return result;
}

std::vector<Layout> Layout::boxes(u64 first, u64 count) const {
  const Layout whole = merged();
  std::vector<Layout> result;
  while (count > 0) {
    // Take axes whole while the range covers them, then as much of the next as fits.
    Layout box{whole.index_of(first), {}};
    u64 taken = 1;
    for (const Axis& axis : whole.axes) {
      const u64 extent = std::min(axis.extent - first / taken % axis.extent, count / taken);
      box.axes.push_back({extent, axis.stride});
      taken *= extent;
      if (extent < axis.extent) break;
    }
    result.push_back(box.merged());
    first += taken;
    count -= taken;
  }
  return result;
}

std::optional<Transposition> Transposition::of(const Layout& merged, u64 shortest) {
  const auto along = std::ranges::find(merged.axes, 1, &Axis::stride);
  if (along == merged.axes.begin() || along == merged.axes.end()) return std::nullopt;
  if (std::min(along->extent, merged.axes[0].extent) < shortest) return std::nullopt;

  Transposition result{merged.axes[0], along->extent, 0, {merged.offset, {}}, {}};
  u64 out_stride = merged.axes[0].extent;
  for (auto axis = merged.axes.begin() + 1; axis != merged.axes.end(); ++axis) {
    if (axis == along) {
      result.along_out_stride = out_stride;
    } else {
      result.sources.axes.push_back(*axis);
      result.outputs.axes.push_back({axis->extent, out_stride});
    }
    out_stride *= axis->extent;
  }
  return result;
}

}  // namespace gguf64
