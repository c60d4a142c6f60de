#include "pipeline/loader.hpp"

#include <algorithm>

#include "gguf/byte_order.hpp"

namespace gguf64 {
namespace {

/// Reading over a gap this small is cheaper than another system call.
constexpr u64 kSmallGapBytes = 1024;

/// Whether a box's runs lie so close that mapping the pages between them is cheaper than a system call for each.
bool has_crowded_runs(Type type, const Layout& box) {
  return box.axes.size() > 1 && box.axes[1].extent >= 64 && bytes_of(type, box.axes[1].stride) <= 16 * kKiB;
}

/// The type in which a view's values are picked and permuted.
Type arranged_type(const View& view) { return is_block(view.type()) || view.factors ? Type::F32 : view.type(); }

Layout run_starts(const Layout& box) { return {box.offset, {box.axes.begin() + 1, box.axes.end()}}; }

/// Whether a box is best read run by run, straight into place. Blocks must be, since they may be wanted as they are.
bool reads_as_runs(Type type, const Layout& box) {
  return takes_whole_blocks(box, info(type).block_values) &&
         (is_block(type) || box.axes.size() == 1 ||
          bytes_of(type, box.axes[1].stride - box.axes[0].extent) > kSmallGapBytes);
}

}  // namespace

Loader::Loader(Backend& backend, u64 window_bytes)
    : backend_(backend),
      reader_(window_bytes),
      staging_(backend.staging_memory()),
      uploaded_(backend.memory()),
      scaled_(backend.memory()),
      picked_(backend.memory()),
      arranged_(backend.memory()) {}

double Loader::bytes_per_value(const View& view) {
  const TypeInfo& type = info(view.type());
  const double decoded = info(arranged_type(view)).block_bytes;
  const bool as_runs = reads_as_runs(view.type(), view.layout.merged());
  return static_cast<double>(type.block_bytes) / type.block_values + (view.factors ? decoded : 0) +
         (as_runs ? 0 : (is_block(view.type()) ? 3 : 2) * decoded);
}

Values Loader::load(const View& view, u64 first, u64 count) {
  stored_ = {};
  staged_ = false;
  if (count == 0) return {view.type(), nullptr, 0};
  const std::vector<Layout> boxes = view.layout.boxes(first, count);
  if (std::ranges::all_of(boxes, [&](const Layout& box) { return reads_as_runs(view.type(), box); })) {
    return load_runs(view, boxes);
  }
  const Type type = arranged_type(view);
  u8* const arranged = arranged_.reserve(bytes_of(type, count));
  u8* out = arranged;
  for (const Layout& box : boxes) {
    load_box(view, box, std::max(count, 16 * kLargestBlock), out);
    out += bytes_of(type, box.count());
  }
  return {type, arranged, count};
}

std::span<const u8> Loader::stage_runs(const View& view, std::span<const Layout> boxes, u64 bytes) {
  const Tensor& tensor = *view.tensor;
  const Type type = view.type();
  // An upload of this same load may still be reading the staging buffer.
  if (std::exchange(staged_, true)) backend_.wait();
  const std::span staging(staging_.reserve(bytes), bytes);
  u64 filled = 0;
  for (const Layout& box : boxes) {
    const u64 run_bytes = bytes_of(type, box.axes[0].extent);
    const bool mapped = has_crowded_runs(type, box);
    run_starts(box).for_each([&](u64 index) {
      const u64 offset = tensor.offset + bytes_of(type, index);
      if (mapped) {
        std::ranges::copy(reader_.handle(*tensor.file).view(offset, run_bytes), &staging[filled]);
      } else {
        reader_.read(*tensor.file, offset, staging.subspan(filled, run_bytes));
      }
      filled += run_bytes;
    });
  }
  if (view.is_swapped()) swap_byte_order(type, staging);
  return staging;
}

/// Each box's first axis is a run of whole blocks.
Values Loader::load_runs(const View& view, std::span<const Layout> boxes) {
  Values blocks{view.type()};
  for (const Layout& box : boxes) blocks.count += box.count();
  const u64 start = view.tensor->offset + bytes_of(blocks.type, boxes[0].offset);
  const bool aligned = is_block(blocks.type) || start % info(blocks.type).block_bytes == 0;
  const bool in_place = backend_.is_host() && boxes[0].axes[0].extent == blocks.count && aligned && !view.is_swapped();
  stored_ = in_place ? reader_.handle(*view.tensor->file).view(start, blocks.bytes())
                     : stage_runs(view, boxes, blocks.bytes());
  blocks.data = stored_.data();
  if (!backend_.is_host()) {
    u8* uploaded = uploaded_.reserve(stored_.size());
    backend_.transfer(uploaded, stored_.data(), stored_.size());
    blocks.data = uploaded;
  }
  return view.factors ? with_factors(view, boxes, blocks) : blocks;
}

/// A kernel takes one factor, so values under several are decoded here.
Values Loader::with_factors(const View& view, std::span<const Layout> boxes, const Values& blocks) {
  const u64 period = view.tensor->count() / view.factors->size();
  if (period % info(blocks.type).block_values != 0)
    throw Error(view.tensor->label() + " has several scales in one block");
  std::vector<Values> stretches;
  u64 done = 0;
  for (const Layout& box : boxes) {
    run_starts(box).for_each([&](u64 index) {
      for (const u64 end = index + box.axes[0].extent; index < end;) {
        const u64 length = std::min(end - index, period - index % period);
        Values stretch = blocks.part(done, length);
        stretch.factor = (*view.factors)[index / period];
        if (!stretches.empty() && std::bit_cast<u32>(stretches.back().factor) == std::bit_cast<u32>(stretch.factor)) {
          stretches.back().count += length;
        } else {
          stretches.push_back(stretch);
        }
        index += length;
        done += length;
      }
    });
  }
  if (stretches.size() == 1) return stretches[0];
  auto* const scaled = scaled_.reserve<float>(blocks.count);
  float* out = scaled;
  for (const Values& stretch : stretches) {
    backend_.convert(stretch, Type::F32, out);
    out += stretch.count;
  }
  return {Type::F32, scaled, blocks.count};
}

/// Takes the box's values in the file's order first, and only then permutes them.
void Loader::load_box(const View& view, const Layout& box, u64 most_staged, u8* out) {
  Layout ascending = box;
  std::ranges::sort(ascending.axes, {}, &Axis::stride);
  if (ascending == box) {
    pick(view, box, most_staged, out);
    return;
  }
  Layout order{0, box.axes};
  for (Axis& axis : order.axes) {
    u64 packed = 1;
    for (const Axis& other : box.axes) packed *= other.stride < axis.stride ? other.extent : 1;
    axis.stride = packed;
  }
  ascending = ascending.merged();
  const Type type = arranged_type(view);
  if (reads_as_runs(view.type(), ascending)) {
    backend_.copy(load_runs(view, {&ascending, 1}), order, type, out);
    return;
  }
  u8* picked = picked_.reserve(bytes_of(type, box.count()));
  pick(view, ascending, most_staged, picked);
  backend_.copy({type, picked, box.count()}, order, type, out);
}

/// Reads the whole blocks around the wanted values, and picks those out.
void Loader::pick(const View& view, const Layout& ascending, u64 most_staged, u8* out) {
  const u64 block = info(view.type()).block_values;
  Layout within{ascending.offset % block, {}};
  auto axis = ascending.axes.begin();
  for (; axis != ascending.axes.end(); ++axis) {
    const bool apart =
        axis->stride % block == 0 && bytes_of(view.type(), axis->stride - within.span()) > kSmallGapBytes;
    if (apart && std::all_of(axis, ascending.axes.end(), [=](Axis outer) { return outer.stride % block == 0; })) break;
    within.axes.push_back(*axis);
  }
  Layout runs{ascending.offset - within.offset, {{round_up(within.offset + within.span(), block), 1}}};
  for (; axis != ascending.axes.end(); ++axis) {
    within.axes.push_back({axis->extent, runs.count()});
    runs.axes.push_back(*axis);
  }
  const Type type = arranged_type(view);
  if (runs.count() <= most_staged) {
    backend_.copy(load_runs(view, {&runs, 1}), within, type, out);
    return;
  }
  const u64 half = ascending.count() / ascending.axes.back().extent * (ascending.axes.back().extent / 2);
  pick(view, ascending.boxes(0, half)[0], most_staged, out);
  pick(view, ascending.boxes(half, ascending.count() - half)[0], most_staged, out + bytes_of(type, half));
}

}  // namespace gguf64
