#include "pipeline/read_plan.hpp"

#include <algorithm>
#include <span>

namespace gguf64 {
namespace {

/// A run is widened to whole bands up to this size: the waste is small, and the kernels get it in one piece.
constexpr u64 kLargestWholeBand = 256 * kKiB;

bool steps_by(std::span<const Axis> axes, u64 step) {
  return std::ranges::all_of(axes, [=](Axis axis) { return axis.extent == 1 || axis.stride % step == 0; });
}

bool is_runs_of(const Layout& merged, u64 block) {
  const Axis run = merged.axes[0];
  const bool consecutive = run.stride == 1 && run.extent % block == 0;
  return block == 1 ||
         (consecutive && merged.offset % block == 0 && steps_by(std::span(merged.axes).subspan(1), block));
}

/// A long run of whole blocks goes straight to a kernel. Bridged to the next, it would be decoded and then picked.
bool is_decoded_directly(const Layout& picks, Grain grain) {
  const u64 span = picks.span();
  const bool is_whole_blocks = picks.offset == 0 && span % grain.block_values == 0 && picks.count() == span;
  return grain.block_values > 1 && is_whole_blocks && span > grain.bridged_gap;
}

/// One read for a layout whose strides rise. Its picks have the same axes, in the same order.
Read cover(const Layout& ascending, Grain grain) {
  const u64 block = grain.block_values;
  Layout picks{ascending.offset % block, {}};
  std::span<const Axis> outer(ascending.axes);
  // An axis joins the run unless its steps are far apart, and leave the blocks' boundaries where they are.
  for (; !outer.empty(); outer = outer.subspan(1)) {
    const u64 bridged_gap = is_decoded_directly(picks, grain) ? 0 : grain.bridged_gap;
    const bool far_apart = outer[0].stride > picks.span() + bridged_gap;
    const bool clear_of_run = outer[0].stride >= round_up(picks.offset + picks.span(), block);
    if (far_apart && clear_of_run && steps_by(outer, block)) break;
    picks.axes.push_back(outer[0]);
  }
  Layout runs{ascending.offset - picks.offset, {{round_up(picks.offset + picks.span(), block), 1}}};
  for (const Axis& axis : outer) {
    picks.axes.push_back({axis.extent, runs.count()});
    runs.axes.push_back(axis);
  }
  return {runs, picks};
}

/// Halves the slowest axis until each read is small enough.
void cover_in_parts(const Layout& ascending, Grain grain, u64 most_values, std::vector<Read>& reads) {
  Read whole = cover(ascending, grain);
  if (whole.runs.count() <= most_values || ascending.count() == 1) {
    reads.push_back(std::move(whole));
    return;
  }
  const Axis slowest = ascending.axes.back();
  Layout lower = ascending;
  lower.axes.back().extent = slowest.extent / 2;
  Layout upper = ascending;
  upper.axes.back().extent = slowest.extent - slowest.extent / 2;
  upper.offset += slowest.extent / 2 * slowest.stride;
  cover_in_parts(lower.merged(), grain, most_values, reads);
  cover_in_parts(upper.merged(), grain, most_values, reads);
}

Patch patch_of_rows(u64 first_row, u64 rows, u64 column, u64 length, const Bands& bands) {
  const u64 block_values = bands.row_length() / bands.blocks();
  const u64 rows_before = first_row % bands.rows();
  return {.first_band = first_row / bands.rows(),
          .bands = divide_up(rows_before + rows, bands.rows()),
          .first_block = column / block_values,
          .blocks = length / block_values,
          .skipped = rows_before * length,
          .count = rows * length};
}

std::optional<Layout> flat_bytes_taken_by(const Layout& region, Type type) {
  Layout bytes = as_runs(region);
  if (!is_runs_of(bytes, info(type).block_values)) return std::nullopt;
  bytes.offset = bytes_of(type, bytes.offset);
  bytes.axes[0].extent = bytes_of(type, bytes.axes[0].extent);
  for (Axis& axis : std::span(bytes.axes).subspan(1)) axis.stride = bytes_of(type, axis.stride);
  return bytes;
}

std::optional<Layout> banded_bytes_taken_by(const Layout& region, Type type, u64 row_length) {
  const Bands bands(info(type), row_length);
  const Axis columns = region.axes[0];
  const u64 first_column = region.offset % row_length;
  const bool keeps_scales = bands.scale_bytes() == 0 || columns.extent == row_length;
  const bool within_rows = first_column + columns.extent <= row_length;
  Layout rows{region.offset / row_length, {region.axes.begin() + 1, region.axes.end()}};
  if (!keeps_scales || !within_rows || !steps_by(rows.axes, row_length)) return std::nullopt;
  for (Axis& axis : rows.axes) axis.stride /= row_length;
  rows = rows.merged();
  if (!is_runs_of({first_column, {columns}}, info(type).block_values) || !is_runs_of(rows, bands.rows())) {
    return std::nullopt;
  }

  const Bands narrowed(info(type), columns.extent);
  Layout bytes{bands.block_offset(bands.place_of(region.offset)) - bands.scale_bytes(), {{narrowed.bytes(), 1}}};
  for (const Axis& axis : rows.axes) {
    const bool within_bands = axis.stride == 1;
    bytes.axes.push_back(within_bands ? Axis{axis.extent / bands.rows(), bands.bytes()}
                                      : Axis{axis.extent, axis.stride / bands.rows() * bands.bytes()});
  }
  return bytes;
}

}  // namespace

Layout as_runs(const Layout& region) {
  Layout runs = region.merged();
  if (runs.axes[0].stride != 1) runs.axes.insert(runs.axes.begin(), {1, 1});
  return runs;
}

bool ReadPlan::is_direct() const {
  return reads.size() == 1 && reads[0].picks.merged() == Layout::dense({reads[0].runs.count()});
}

bool is_whole_range(const Layout& region, Grain grain) {
  return region.axes.size() == 1 && region.axes[0].stride == 1 && is_runs_of(region, grain.block_values);
}

ReadPlan plan_reads(const Layout& region, Grain grain, u64 most_values) {
  const Layout merged = region.merged();
  const std::vector<u64> by_stride = merged.axes_by_stride();
  Layout ascending{merged.offset, {}};
  for (const u64 axis : by_stride) ascending.axes.push_back(merged.axes[axis]);
  const auto in_wanted_order = [&](const Layout& layout) {
    Layout result = layout;
    for (u64 i = 0; i < by_stride.size(); ++i) result.axes[by_stride[i]] = layout.axes[i];
    return result;
  };

  const Read whole = cover(ascending, grain);
  if (whole.runs.count() <= most_values) return {{{whole.runs, in_wanted_order(whole.picks)}}};

  ReadPlan plan;
  // Smaller reads leave room for a permutation's buffer, should one follow.
  cover_in_parts(ascending.merged(), grain, most_values / 2, plan.reads);
  if (ascending != merged) plan.permutation = in_wanted_order(Layout::dense(ascending.extents()));
  return plan;
}

std::vector<Patch> plan_patches(const Layout& runs, const Bands& bands) {
  const u64 run_length = runs.axes[0].extent;
  if (run_length == runs.count() && bands.values() <= kLargestWholeBand) {
    const u64 skipped = runs.offset % bands.values();
    return {{runs.offset / bands.values(), divide_up(skipped + run_length, bands.values()), 0, bands.blocks(), skipped,
             run_length}};
  }
  struct Rectangle {
    u64 first_row;
    u64 rows;
    u64 column;
    u64 length;
  };
  std::vector<Rectangle> rectangles;
  const auto add_row = [&](u64 row, u64 column, u64 length) {
    Rectangle* last = rectangles.empty() ? nullptr : &rectangles.back();
    if (last != nullptr && last->first_row + last->rows == row && last->column == column && last->length == length) {
      ++last->rows;
    } else {
      rectangles.push_back({row, 1, column, length});
    }
  };
  for_each_run(runs, [&](u64 first) {
    for (const u64 end = first + run_length; first < end;) {
      const u64 column = first % bands.row_length();
      const u64 length = std::min(end - first, bands.row_length() - column);
      add_row(first / bands.row_length(), column, length);
      first += length;
    }
  });
  std::vector<Patch> patches;
  for (const auto& [row, rows, column, length] : rectangles)
    patches.push_back(patch_of_rows(row, rows, column, length, bands));
  return patches;
}

std::optional<Layout> bytes_taken_by(const Layout& region, Type type, u64 row_length) {
  if (!region.axes.empty() && region.axes[0].extent % info(type).block_values != 0) return std::nullopt;
  if (region.count() == 0) return Layout::dense({0});
  return is_flat(type) ? flat_bytes_taken_by(region, type) : banded_bytes_taken_by(region, type, row_length);
}

std::optional<Layout> composed(const Layout& inner, const Layout& box) {
  const Layout merged = inner.merged();
  Layout result{merged.index_of(box.offset), {}};
  auto next = box.axes.begin();
  u64 stride = 1;  // Of the inner axis, among the inner layout's own values.
  for (const Axis& axis : merged.axes) {
    while (next != box.axes.end() && next->extent == 1) ++next;
    if (next != box.axes.end() && next->stride == stride) {
      const u64 start = box.offset / stride % axis.extent;
      if (start + next->extent > axis.extent) return std::nullopt;
      result.axes.push_back({next++->extent, axis.stride});
    }
    stride *= axis.extent;
  }
  const bool all_matched = std::all_of(next, box.axes.end(), [](Axis axis) { return axis.extent == 1; });
  return all_matched ? std::optional(result) : std::nullopt;
}

}  // namespace gguf64
