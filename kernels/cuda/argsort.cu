// Chooses a sort by the length of a row, and finds the best of long rows by a tournament of their segments.
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

constexpr u64 kTournamentSegment = 4096;

/// A round must leave no more than this share of its values.
constexpr u64 kLeastReduction = 4;

/// The index in its row of the row's finalist number `finalist`.
GGUF64_FN u64 index_of_finalist(const Segments& segments, const u32* positions, u64 row, u64 finalist) {
  return finalist / segments.keep * segments.length + positions[row * segments.kept_per_row + finalist];
}

__global__ void collect_finalists(Grid grid, const u32* values, Segments segments, const u32* positions, u64 count,
                                  u32* finalists) {
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    const u64 row = i / segments.kept_per_row;
    finalists[i] =
        values[row * segments.row_length + index_of_finalist(segments, positions, row, i % segments.kept_per_row)];
  }
}

__global__ void trace_winners(Grid grid, Segments segments, const u32* positions, const void* winners, Type winner_type,
                              u64 count, Type index_type, void* indices) {
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    store_index(indices, index_type, i,
                index_of_finalist(segments, positions, i / segments.keep, load_index(winners, winner_type, i)));
  }
}

/// Of a row's sorted indices, writes those within the limit with their keys, and how many they are.
template <class Value>
__global__ void rank_values(Grid grid, const Value* row, SortSpec spec, Type index_type, const void* indices, u64 limit,
                            Ranked* out, u64* count) {
  const auto ranked_at = [&](u64 place) {
    const u64 index = load_index(indices, index_type, place);
    return Ranked{sort_key(row[index], spec.order), index};
  };
  for (u64 i = grid.thread(); i < spec.keep; i += grid.threads()) {
    const Ranked ranked = ranked_at(i);
    if (ranked.key > limit) return;
    out[i] = ranked;
    if (i + 1 == spec.keep || ranked_at(i + 1).key > limit) *count = i + 1;
  }
}

void sort_rows(Queue& queue, const Values& values, const SortSpec& spec, void* indices, u32 round) {
  if (info(values.type).block_bytes == 8) {
    sort_on_device(queue, values, spec, indices, queue.scratch(round));
    return;
  }
  const Keys keys{static_cast<const u32*>(values.data), values.type == Type::I32, spec.order};
  const u64 length = spec.row_length;
  const u64 rows = values.count / length;
  const bool few = spec.keep <= kMostKeptInWarps && length > 8 * std::max<u64>(spec.keep, 8);
  if (!few && length <= kLongestWarpRow) {
    sort_in_warps(queue, keys, rows, narrow<u32>(length), narrow<u32>(spec.keep), static_cast<u32*>(indices));
    return;
  }
  const u64 longest = longest_block_row(queue);
  const u64 segment = few ? kTournamentSegment
                          : (length <= longest ? length : std::max(kTournamentSegment, kLeastReduction * spec.keep));
  if (segment > longest && length <= longest_merged_row(queue)) {
    sort_by_merges(queue, keys, rows, narrow<u32>(length), narrow<u32>(spec.keep), static_cast<u32*>(indices),
                   queue.scratch(round));
    return;
  }
  if (spec.keep == length && spec.index_type() == Type::I32 && suits_scattering(queue, length)) {
    for (u64 first = 0; first < values.count; first += length) {
      sort_by_scattering(queue, {keys.bits + first, keys.integers, keys.order}, narrow<u32>(length),
                         static_cast<u32*>(indices) + first, queue.scratch(round));
    }
    return;
  }
  if (segment > longest) {
    sort_on_device(queue, values, spec, indices, queue.scratch(round));
    return;
  }
  const Segments segments(rows, length, segment, spec.keep);
  const auto play = few ? select_in_warps : sort_in_blocks;
  if (segments.per_row == 1) {
    play(queue, keys, segments, static_cast<u32*>(indices));
    return;
  }

  // Finalists stay in the order of their segments, so their ties resolve as the row's would.
  const SortSpec next{segments.kept_per_row, spec.keep, spec.order};
  const u64 count = rows * next.row_length;
  u32* positions = queue.scratch(round).reserve<u32>(2 * count + 2 * rows * spec.keep);
  u32* finalists = positions + count;
  u32* winners = finalists + count;
  play(queue, keys, segments, positions);
  queue.launch(collect_finalists, Queue::elementwise(count), keys.bits, segments, positions, count, finalists);
  sort_rows(queue, {values.type, finalists, count}, next, winners, round + 1);
  queue.launch(trace_winners, Queue::elementwise(rows * spec.keep), segments, positions, winners, next.index_type(),
               rows * spec.keep, spec.index_type(), indices);
}

}  // namespace

void argsort(Queue& queue, const Values& values, const SortSpec& spec, void* indices) {
  sort_rows(queue, values, spec, indices, 0);
}

std::vector<Ranked> contenders(Queue& queue, const Values& row, const SortSpec& spec, u64 limit) {
  u8* indices = queue.scratch(0).reserve(bytes_of(spec.index_type(), spec.keep));
  sort_rows(queue, row, spec, indices, 1);
  auto* out = queue.results.reserve<Ranked>(spec.keep + 1);
  u64* count = &out[spec.keep].index;
  *count = 0;
  visit_sortable(row.type, [&]<class Value>(Value) {
    queue.launch(rank_values<Value>, Queue::elementwise(spec.keep), static_cast<const Value*>(row.data), spec,
                 spec.index_type(), indices, limit, out, count);
  });
  queue.synchronize();
  return {out, out + *count};
}

}  // namespace gguf64::cuda
