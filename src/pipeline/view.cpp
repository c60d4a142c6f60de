#include "pipeline/view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gguf/byte_order.hpp"

namespace gguf64 {
namespace {

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

u64 resolved(std::optional<i64> bound, u64 otherwise, u64 extent) {
  if (!bound) return otherwise;
  const i64 size = narrow<i64>(extent);
  return narrow<u64>(std::clamp<i64>(*bound < 0 ? *bound + size : *bound, 0, size));
}

void require_axes(const View& view, u64 axes, std::string_view option) {
  if (axes <= view.layout.axes.size()) return;
  throw UsageError(fmt::format("{} has the shape {}, but {} names {} axes; select other tensors with -t",
                               view.tensor->label(), shape_text(view.shape()), option, axes));
}

}  // namespace

Slice parse_slice(std::string_view text) {
  const auto refuse = [&](std::string_view range) {
    return UsageError(
        fmt::format("--slice {}: '{}' is not a range; write START:STOP for each axis, as in :,0:10", text, range));
  };
  Slice slice;
  for (const std::string_view range : split(text, ',')) {
    const auto bound = [&](std::string_view digits) {
      digits = without_spaces(digits);
      if (!digits.empty() && !parse_signed(digits)) throw refuse(range);
      return parse_signed(digits);
    };
    const auto bounds = split(range, ':');
    if (bounds.size() != 2) throw refuse(range);
    slice.push_back({bound(bounds[0]), bound(bounds[1])});
  }
  return slice;
}

Permutation parse_permutation(std::string_view text) {
  Permutation order;
  for (const std::string_view axis : split(text, ','))
    order.push_back(parse_unsigned(without_spaces(axis)).value_or(kMaxSize));
  Permutation sorted = order;
  std::ranges::sort(sorted);
  for (u64 axis = 0; axis < sorted.size(); ++axis) {
    if (sorted[axis] != axis) {
      throw UsageError(
          fmt::format("--permute {}: list each axis from 0 to {} once, as in 1,0,2", text, order.size() - 1));
    }
  }
  return order;
}

bool takes_whole_blocks(const Layout& merged, u64 block_values) {
  const Axis run = merged.axes[0];
  return run.stride == 1 && run.extent % block_values == 0 && merged.offset % block_values == 0 &&
         std::all_of(merged.axes.begin() + 1, merged.axes.end(),
                     [=](Axis axis) { return axis.stride % block_values == 0; });
}

View View::of_blocks(const Tensor& tensor) { return {&tensor, Layout::dense(tensor.shape)}; }

View View::of_values(const Tensor& tensor) {
  View view = of_blocks(tensor);
  if (const Tensor* scale = tensor.companion) {
    std::vector<float> factors(scale->count());
    const std::span bytes(offset_by(factors.data(), 0), factors.size() * sizeof(float));
    Reader().read(*scale->file, scale->offset, bytes);
    if (scale->big_endian) swap_byte_order(Type::F32, bytes);
    view.factors = std::make_shared<const std::vector<float>>(std::move(factors));
  }
  return view;
}

Shape View::shape() const {
  Shape dimensions;
  for (const Axis& axis : layout.axes) dimensions.push_back(axis.extent);
  return dimensions;
}

bool View::is_contiguous() const { return layout.merged().axes == std::vector<Axis>{{count(), 1}}; }

bool View::keeps_blocks() const {
  const u64 block = info(type()).block_values;
  return block == 1 ||
         (layout.axes[0].extent % block == 0 && (count() == 0 || takes_whole_blocks(layout.merged(), block)));
}

View View::reshaped(const Shape& dimensions) const {
  if (!is_contiguous() || count_of(dimensions) != count())
    throw UsageError(tensor->label() + " cannot take that shape");
  View view = *this;
  view.layout.axes = Layout::dense(dimensions).axes;
  return view;
}

View View::sliced(const Slice& slice) const {
  require_axes(*this, slice.size(), "--slice");
  View view = *this;
  for (u64 a = 0; a < slice.size(); ++a) {
    Axis& axis = view.layout.axes[a];
    const u64 start = resolved(slice[a].start, 0, axis.extent);
    axis.extent = std::max(start, resolved(slice[a].stop, axis.extent, axis.extent)) - start;
    if (axis.extent != 0) view.layout.offset += start * axis.stride;
  }
  return view;
}

View View::permuted(const Permutation& order) const {
  require_axes(*this, order.size(), "--permute");
  View view = *this;
  for (u64 a = 0; a < order.size(); ++a) view.layout.axes[a] = layout.axes.at(order[a]);
  return view;
}

}  // namespace gguf64
