#include "pipeline/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "pipeline/evaluator.hpp"
#include "pipeline/footprint.hpp"
#include "pipeline/read_plan.hpp"

namespace gguf64 {
namespace {

/// Less than this is not worth a thread.
constexpr u64 kLeastPerThread = kMiB;

/// Results, and the values of views, stay in L2 until they are used.
constexpr double kCpuResultBytes = 512 * kKiB;

/// Large enough to hide the cost of a system call, or of a transfer; pinning memory for larger ones would cost more.
constexpr double kCpuChunkBytes = 5 * kMiB;
constexpr double kGpuChunkBytes = 10 * kMiB;

/// A tile of this much memory has long enough runs, and a larger one would only take longer to fill.
constexpr double kTileBytes = 120 * kMiB;

/// Tiles shrink until this many threads have one each, which keeps a file busy, but not for the sake of more threads.
constexpr u64 kTilingThreads = 4;

/// Writing a run costs as much as reading this many: one by one, and through a view.
constexpr u64 kReadsPerWrite = 8;
constexpr u64 kViewsPerWrite = 256;

// Runs of a permutation's source: those that are read at full speed, and the shortest that are not a waste.
constexpr double kAmpleRunBytes = 2 * kKiB;
constexpr double kLeastRunBytes = 512;

/// Shorter runs are still better than tiles if the source is swept no more often than this.
constexpr u64 kMostSweeps = 4;

constexpr u64 kLargestWindow = 8 * kMiB;

/// Each thread gets at least this many draws, so that they finish together.
constexpr u64 kLeastDraws = 16;

/// A pass starts with so many draws of a single chunk for each thread, so that its pace is known sooner.
constexpr u64 kShortDraws = 3;

u64 clamped(double size) { return static_cast<u64>(std::min(size, 0x1p62)); }
u64 bytes_for(u64 values, double bytes_each) { return clamped(static_cast<double>(values) * bytes_each); }
u64 values_in(double bytes, double bytes_each) { return clamped(bytes / bytes_each); }

/// For each value.
struct Cost {
  double input_bytes = 0;
  double working_bytes = 0;
  double tile_bytes = 0;     ///< The same for a tile, whose arranged values may also be its result.
  double joining_bytes = 0;  ///< Of the working bytes, those that a view's values are laid out in.
  double gap_bytes = 0;      ///< Beside either, if unwanted values are read along.
};

Cost cost_of(const Task& task) {
  const bool arranges_result = moved_type(task.inputs[0].type(), task.wanted) == task.wanted;
  Cost cost{.working_bytes = task.scratch_bytes + task.result_bytes,
            .tile_bytes = task.scratch_bytes + (arranges_result ? 0 : task.result_bytes)};
  for (const Expression& input : task.inputs) {
    const Footprint footprint = footprint_of(input, task.wanted);
    cost.input_bytes += footprint.stored_bytes;
    cost.working_bytes += footprint.stored_bytes + footprint.scratch_bytes + footprint.joining_bytes;
    cost.tile_bytes += footprint.stored_bytes + footprint.scratch_bytes;
    cost.joining_bytes += footprint.joining_bytes;
    cost.gap_bytes += footprint.gap_bytes;
  }
  return cost;
}

/// The shortest range that reads runs of so many bytes; 0 if the task reads in order anyway.
u64 slab_of(const Task& task, Cost cost, double run_bytes) {
  if (!task.inputs[0].is_strided() || task.count() == 0) return 0;
  const Layout merged = task.inputs[0].layout().merged();
  if (std::ranges::is_sorted(merged.axes, {}, &Axis::stride)) return 0;
  const u64 run_values = std::max(kLargestBlock, std::bit_floor(values_in(run_bytes, cost.input_bytes)));
  return slab_values(merged, run_values);
}

u64 slab_of_single_blocks(const Task& task, Cost cost) { return slab_of(task, cost, 0); }

/// Such a range sweeps its part of the source just once.
u64 slab_of_whole_runs(const Task& task, Cost cost) {
  return slab_of(task, cost, static_cast<double>(task.count()) * cost.input_bytes);
}

u64 useful_tile_values(const Task& task, Cost cost) {
  constexpr u64 kLeastTiles = 8;  // So that threads share even a small permutation.
  return std::min(values_in(kTileBytes, cost.tile_bytes), std::max(kMiB, task.count() / kLeastTiles));
}

Tiling tiling_of(const Task& task, Cost cost, u64 share) {
  const Expression& input = task.inputs[0];
  const Layout source = input.layout().merged();
  const u64 between_runs = source.axes[source.axes_by_stride()[1]].stride;
  const bool is_viewed = bytes_for(between_runs, cost.input_bytes) <= input.origin().file->costs().viewed_stride;
  const auto tiling_for = [&](double bytes_each) {
    const u64 affordable = values_in(static_cast<double>(share), bytes_each);
    const u64 most_values = std::min(affordable, useful_tile_values(task, cost));
    return Tiling(input.layout(), {most_values, task.granule, is_viewed ? kViewsPerWrite : kReadsPerWrite});
  };
  const Tiling largest = tiling_for(cost.tile_bytes);
  // The last tile may end inside a block where no other does.
  const bool has_gaps =
      is_read_with_gaps(input, largest.tile(0)) || is_read_with_gaps(input, largest.tile(largest.tiles() - 1));
  return has_gaps ? tiling_for(cost.tile_bytes + cost.gap_bytes) : largest;
}

/// The memory below which a thread cannot do the task, or would do it badly.
u64 least_share_for(const Task& task, Cost cost, u64 memory) {
  const u64 needed = bytes_for(std::min(task.granule, task.count()), cost.working_bytes) + task.held_bytes;
  u64 useful = std::min(bytes_for(slab_of(task, cost, kAmpleRunBytes), cost.working_bytes), memory / 2);
  if (task.takes_tiles) {
    useful = std::min({useful, bytes_for(useful_tile_values(task, cost), cost.tile_bytes), memory / kTilingThreads});
  }
  return std::max(needed, useful);
}

u64 range_values_of(const Task& task, Cost cost, u64 share, Processor processor) {
  const bool on_gpu = processor == Processor::kGpu;
  const double widest_bytes = std::max(cost.input_bytes, task.result_bytes);
  u64 suited = values_in(on_gpu ? kGpuChunkBytes : kCpuChunkBytes, widest_bytes);
  const double written_bytes = std::max(task.result_bytes, cost.joining_bytes);
  if (!on_gpu && written_bytes > 0) suited = std::min(suited, values_in(kCpuResultBytes, written_bytes));
  // A range may begin and end anywhere, so any of them may have gaps.
  const u64 affordable = values_in(static_cast<double>(share), cost.working_bytes + cost.gap_bytes);

  // BLAKE3 takes a power of two whole, but a permutation gains more from whole blocks of its source.
  u64 values = std::bit_floor(std::min(suited, affordable));
  if (const u64 slab = slab_of(task, cost, kAmpleRunBytes); slab > values) {
    const u64 one_block_slab = slab_of_single_blocks(task, cost);
    values = std::min(slab, affordable);
    if (values > one_block_slab) values = round_down(values, one_block_slab);
  } else if (task.result_bytes > 0 && cost.joining_bytes > 0) {
    // Whole rows of a view are one box, which needs no joining.
    const u64 row_length = task.inputs[0].layout().merged().axes[0].extent;
    if (values > row_length) values = round_down(values, row_length);
  }
  return std::max(task.granule, round_down(std::max(values, kLargestBlock), task.granule));
}

}  // namespace

bool needs_tiles(const Task& task, u64 memory) {
  const Cost cost = cost_of(task);
  const u64 affordable = values_in(static_cast<double>(memory) / 2, cost.working_bytes);
  const bool reads_short_runs = slab_of(task, cost, kLeastRunBytes) > affordable;
  const bool sweeps_often = slab_of_whole_runs(task, cost) / kMostSweeps > affordable;
  return reads_short_runs && sweeps_often;
}

Plan::Plan(const Pass& pass, u64 most_threads, u64 memory) : tasks_(&pass.tasks) {
  double total_working_bytes = 0;
  u64 least_share = kLeastPerThread;
  bool only_views = true;
  cuttings_.reserve(pass.tasks.size());
  for (const Task& task : pass.tasks) {
    const Cost cost = cost_of(task);
    cuttings_.push_back({cost.input_bytes, cost.working_bytes});
    total_input_bytes_ += static_cast<double>(task.count()) * cost.input_bytes;
    total_result_bytes_ += static_cast<double>(task.count()) * task.result_bytes;
    total_working_bytes += static_cast<double>(task.count()) * cost.working_bytes;
    least_share = std::max(least_share, least_share_for(task, cost, memory));
    only_views &= task.inputs.size() == 1 && cost.working_bytes == cost.input_bytes;
  }
  threads_ =
      std::max<u64>(1, std::min({most_threads, memory / least_share, clamped(total_working_bytes) / kLeastPerThread}));
  const u64 share = memory / threads_;

  // Unmapping interrupts every core, so work that needs little but its window gets a larger one.
  const u64 window_share = only_views ? share / 2 : share / 4;
  window_bytes_ = std::min(kLargestWindow, window_share);
  // Chunks drawn together share a window, but would keep the next in order waiting.
  if (pass.ordered_stages == 0) {
    draw_bytes_ =
        std::min(static_cast<double>(window_bytes_), total_working_bytes / static_cast<double>(kLeastDraws * threads_));
  }

  for (u64 index = 0; index < pass.tasks.size(); ++index) {
    const Task& task = pass.tasks[index];
    Cutting& cutting = cuttings_[index];
    const Cost cost = cost_of(task);
    const u64 beside_window = share - window_bytes_;
    cutting.range_values = {range_values_of(task, cost, beside_window, Processor::kCpu),
                            range_values_of(task, cost, share, Processor::kGpu)};
    const u64 largest_slab =
        task.takes_tiles ? std::min(cutting.range_values[0], useful_tile_values(task, cost)) : kMaxSize;
    if (slab_of(task, cost, kAmpleRunBytes) > largest_slab) cutting.tiling = tiling_of(task, cost, beside_window);
    if (task.track >= tracks_.size()) tracks_.resize(task.track + 1);
    tracks_[task.track].tasks.push_back(index);
  }
}

Plan::Peak Plan::peak(Processor processor) const {
  Peak peak;
  for (u64 index = 0; index < cuttings_.size(); ++index) {
    const Task& task = (*tasks_)[index];
    const Cutting& cutting = cuttings_[index];
    const u64 values =
        cutting.tiling ? cutting.tiling->tile_values() : cutting.range_values.at(std::to_underlying(processor));
    const u64 held_bytes = processor == Processor::kCpu ? task.held_bytes : 0;
    const u64 bytes = bytes_for(std::min(values, task.count()), cutting.working_bytes) + held_bytes;
    if (bytes > peak.bytes) peak = {bytes, &task};
  }
  return peak;
}

double Plan::input_bytes_of(const Chunk& chunk) const {
  return static_cast<double>(chunk.count()) * cuttings_[chunk.task].input_bytes;
}

std::vector<Chunk> Plan::draw(Processor processor) {
  const auto is_done = [](const Track& track) { return track.next == track.tasks.size(); };
  std::erase_if(tracks_, is_done);
  if (tracks_.empty()) return {};
  Track& track = tracks_[draws_++ % tracks_.size()];
  const double wanted_bytes = draws_ <= kShortDraws * threads_ ? 0 : draw_bytes_;
  std::vector<Chunk> chunks;
  for (double bytes = 0; !is_done(track) && (chunks.empty() || bytes < wanted_bytes);) {
    bytes += input_bytes_of(chunks.emplace_back(next_of(track, processor)));
    if (cuttings_[chunks.back().task].tiling) break;
  }
  return chunks;
}

Chunk Plan::next_of(Track& track, Processor processor) {
  const u64 index = track.tasks[track.next];
  const Task& task = (*tasks_)[index];
  const Cutting& cutting = cuttings_[index];
  Chunk chunk{index, {}, sequence_++};
  if (cutting.tiling) {
    chunk.region = cutting.tiling->tile(track.position++);
  } else {
    u64 count = std::min(cutting.range_values.at(std::to_underlying(processor)), task.count() - track.position);
    if (task.period != 0) count = std::min(count, task.period - track.position % task.period);
    chunk.region = range_of(track.position, count);
    track.position += count;
  }
  if (track.position == (cutting.tiling ? cutting.tiling->tiles() : task.count())) {
    ++track.next;
    track.position = 0;
  }
  return chunk;
}

}  // namespace gguf64
