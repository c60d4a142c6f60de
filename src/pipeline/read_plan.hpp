// Which stored values to read for some wanted ones, and how to arrange them afterwards. Nothing here reads.
//
// "Runs" is a layout whose first axis has a stride of 1: the other axes say where each run starts.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/formats/bands.hpp"
#include "kernels/layout.hpp"

namespace gguf64 {

/// What a source can be read in.
struct Grain {
  u64 block_values = 1;  ///< Runs start and end on multiples of this.
  u64 bridged_gap = 0;   ///< Reading over this many unwanted values is cheaper than another run.
};

struct Read {
  Layout runs;   ///< Of the source, in its order.
  Layout picks;  ///< The wanted values, among those of the runs.
};

struct ReadPlan {
  std::vector<Read> reads;
  /// What is left to do with all their picks, laid end to end. A single read's picks are already in the wanted order.
  std::optional<Layout> permutation{};

  /// Whether one read gives just the wanted values, in order.
  [[nodiscard]] bool is_direct() const;
};

/// Whether a layout is one run of whole blocks, as nearly every chunk is. That needs no plan.
bool is_whole_range(const Layout& region, Grain grain);

/// `region` takes no value twice. No read has more than `most_values`, unless one block does.
ReadPlan plan_reads(const Layout& region, Grain grain, u64 most_values);

/// The same blocks of neighbouring bands. With the bands' scales, they make an array of shorter rows.
struct Patch {
  u64 first_band = 0;
  u64 bands = 0;
  u64 first_block = 0;
  u64 blocks = 0;
  u64 skipped = 0;  ///< Of that array's values, those before the wanted ones.
  u64 count = 0;

  bool operator==(const Patch&) const = default;
};

/// The patches that hold runs of whole blocks of a type that is not flat, in order.
std::vector<Patch> plan_patches(const Layout& runs, const Bands& bands);

/// The bytes of a tensor with rows of `row_length` that hold the wanted values and no others, if there are such.
std::optional<Layout> bytes_taken_by(const Layout& region, Type type, u64 row_length);

/// `inner` as seen through `box`, which indexes its values, if one layout can say that.
std::optional<Layout> composed(const Layout& inner, const Layout& box);

inline Layout range_of(u64 first, u64 count) { return {first, {{count, 1}}}; }

/// The same values in the same order, in the longest runs.
Layout as_runs(const Layout& region);

/// Calls `visit(first)` for each run.
template <class Visit>
void for_each_run(const Layout& runs, Visit visit) {
  Layout{runs.offset, {runs.axes.begin() + 1, runs.axes.end()}}.for_each(visit);
}

/// Calls `visit(byte offset, bytes)` for each run of a range or a tile, whose values of a flat type lie end to end.
template <class Visit>
void scatter_bytes(std::span<const u8> bytes, Type type, const Layout& region, Visit visit) {
  const Layout runs = as_runs(region);
  const u64 run_bytes = bytes_of(type, runs.axes[0].extent);
  for_each_run(runs, [&](u64 first) {
    visit(bytes_of(type, first), bytes.first(run_bytes));
    bytes = bytes.subspan(run_bytes);
  });
}

}  // namespace gguf64
