#include "pipeline/loader.hpp"

#include <algorithm>

#include "gguf/byte_order.hpp"

namespace gguf64 {
namespace {

using Form = Expression::Stored::Form;

/// Fewer runs than this do not repay a view.
constexpr u64 kLeastViewedRuns = 16;

constexpr u64 kRunsAhead = 8;
constexpr u64 kCacheLine = 64;
constexpr u64 kMostPrefetched = 8 * kCacheLine;

/// What the expression's indices count.
Type unit_of(const Expression::Stored& stored) {
  return stored.form == Form::kValues ? stored.tensor->type() : Type::I8;
}

bool is_swapped(const Expression::Stored& stored) {
  return stored.tensor->big_endian && stored.form != Form::kFileBytes;
}

u64 stride_if_crowded(const Store& store, u64 runs, u64 stride_bytes) {
  return runs >= kLeastViewedRuns && stride_bytes <= store.costs().viewed_stride ? stride_bytes : 0;
}

}  // namespace

/// Lays stretches of a tensor's bytes end to end.
class Loader::Collector {
 public:
  Collector(Reader& reader, const Tensor& tensor, const ByteWatcher& watch, std::span<u8> to)
      : handle_(reader.handle(*tensor.file)), start_(tensor.offset), watch_(watch), room_(to) {}

  /// `crowded_stride` is how far apart such stretches are if they should be viewed, and else 0.
  void add(u64 offset, u64 size, u64 crowded_stride = 0) {
    const std::span<u8> to = room_.first(size);
    if (crowded_stride != 0) {
      const std::span<const u8> from = handle_.view(start_ + offset, size);
      // The processor foresees no stride that crosses pages.
      const u8* ahead = from.data() + kRunsAhead * crowded_stride;
      for (u64 at = 0; at < std::min(size, kMostPrefetched); at += kCacheLine) __builtin_prefetch(ahead + at);
      std::ranges::copy(from, to.begin());
    } else {
      handle_.read(start_ + offset, to);
    }
    if (watch_) watch_(offset, to);
    room_ = room_.subspan(size);
  }

 private:
  Store::Handle& handle_;
  u64 start_;
  const ByteWatcher& watch_;
  std::span<u8> room_;
};

Loader::Loader(Backend& backend, u64 window_bytes)
    : backend_(backend), reader_(window_bytes), staging_(backend.staging_memory()), uploaded_(backend.memory()) {}

Grain Loader::grain_of(const Expression::Stored& stored) {
  const TypeInfo& type = info(stored.tensor->type());
  const u64 gap_bytes = stored.tensor->file->costs().bridged_gap;
  if (stored.form == Form::kValues) return {type.block_values, gap_bytes / type.block_bytes * type.block_values};
  return {is_swapped(stored) ? type.block_bytes : 1, gap_bytes};
}

Pieces Loader::load(const Expression::Stored& stored, const Layout& runs, const ByteWatcher& watch) {
  return is_flat(unit_of(stored)) ? Pieces{load_flat(stored, runs, watch)} : load_banded(*stored.tensor, runs, watch);
}

Values Loader::load_flat(const Expression::Stored& stored, const Layout& runs, const ByteWatcher& watch) {
  const Tensor& tensor = *stored.tensor;
  const Type unit = unit_of(stored);
  const u64 offset = bytes_of(unit, runs.offset);
  const u64 run_bytes = bytes_of(unit, runs.axes[0].extent);
  const u64 size = bytes_of(unit, runs.count());
  const bool aligned = is_block(unit) || (tensor.offset + offset) % info(unit).block_bytes == 0;
  if (backend_.is_host() && run_bytes == size && aligned && !is_swapped(stored)) {
    return {unit, view_in_place(tensor, offset, size, watch), runs.count()};
  }

  const std::span<u8> bytes = staging(size);
  Collector collector(reader_, tensor, watch, bytes);
  const Axis steps = runs.axes.size() > 1 ? runs.axes[1] : Axis{};
  const u64 crowded = stride_if_crowded(*tensor.file, steps.extent, bytes_of(unit, steps.stride));
  for_each_run(runs, [&](u64 first) { collector.add(bytes_of(unit, first), run_bytes, crowded); });
  if (is_swapped(stored)) swap_byte_order(tensor.type(), bytes);
  return {unit, upload(bytes), runs.count()};
}

Pieces Loader::load_banded(const Tensor& tensor, const Layout& runs, const ByteWatcher& watch) {
  const Bands bands = tensor.bands();
  const std::vector<Patch> patches = plan_patches(runs, bands);
  Pieces pieces;
  u64 size = 0;
  for (const Patch& patch : patches) {
    const u64 row_length = patch.blocks * info(tensor.type()).block_values;
    pieces.push_back({.type = tensor.type(), .count = patch.count, .row_length = row_length, .skipped = patch.skipped});
    size += pieces.back().bytes();
  }
  if (backend_.is_host() && patches.size() == 1 && patches[0].blocks == bands.blocks()) {
    pieces[0].data = view_in_place(tensor, bands.scale_offset({patches[0].first_band}), size, watch);
    return pieces;
  }

  const std::span<u8> bytes = staging(size);
  Collector collector(reader_, tensor, watch, bytes);
  for (const Patch& patch : patches) {
    if (patch.blocks == bands.blocks()) {
      collector.add(bands.scale_offset({patch.first_band}), patch.bands * bands.bytes());
      continue;
    }
    const u64 crowded = stride_if_crowded(*tensor.file, patch.bands, bands.bytes());
    for (u64 band = patch.first_band; band < patch.first_band + patch.bands; ++band) {
      collector.add(bands.scale_offset({band}), bands.scale_bytes(), crowded);
      collector.add(bands.block_offset({band, 0, patch.first_block}), patch.blocks * bands.wide_block_bytes(), crowded);
    }
  }
  const u8* data = upload(bytes);
  for (Values& piece : pieces) {
    piece.data = data;
    data += piece.bytes();
  }
  return pieces;
}

const u8* Loader::view_in_place(const Tensor& tensor, u64 offset, u64 size, const ByteWatcher& watch) {
  const std::span<const u8> bytes = reader_.handle(*tensor.file).view(tensor.offset + offset, size);
  if (watch) watch(offset, bytes);
  return bytes.data();
}

std::span<u8> Loader::staging(u64 size) {
  backend_.wait();  // An earlier upload may still be reading it.
  return {staging_.reserve(size), size};
}

const u8* Loader::upload(std::span<const u8> bytes) {
  if (backend_.is_host()) return bytes.data();
  u8* uploaded = uploaded_.reserve(bytes.size());
  backend_.transfer(uploaded, bytes.data(), bytes.size());
  return uploaded;
}

}  // namespace gguf64
