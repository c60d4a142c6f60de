// Rows of a few segments: blocks sort those, and rounds of pairwise merges join them. Each key is packed with its
// index, so that pairs are unique and a merge need not care about ties.
#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 128;
constexpr u32 kItems = 11;  // Odd, which spreads the threads' stretches over the banks.
constexpr u32 kTile = kThreads * kItems;

/// With more, the device-wide radix sort moves less memory.
constexpr u64 kMostSegments = 16;
constexpr u64 kBatchKeys = u64{1} << 26;

/// How many of the first `taken` merged pairs come from `a`.
GGUF64_FN u32 split_of(const u64* a, u32 a_size, const u64* b, u32 b_size, u32 taken) {
  u32 low = taken - min(taken, b_size);
  for (u32 high = min(taken, a_size); low < high;) {
    const u32 middle = (low + high) / 2;
    if (a[middle] < b[taken - 1 - middle]) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// One round: each row is sorted runs, which are whole tiles, and each two neighbours become one.
struct Round {
  const u64* pairs;
  u32 length;
  u32 run;
  u32 tiles_per_row;

  struct TileSources {
    u64 row;
    u32 column;
    const u64* a;  ///< The second run follows it.
    u32 a_size;
    u32 b_size;
    u32 taken;  ///< From both, by earlier tiles.
  };

  [[nodiscard]] GGUF64_FN TileSources operator[](u64 tile) const {
    const u64 row = tile / tiles_per_row;
    const u32 column = low_word(tile - row * tiles_per_row) * kTile;
    const u32 start = column - column % (2 * run);
    const u32 a_size = min(run, length - start);
    return {row, column, pairs + row * length + start, a_size, min(run, length - start - a_size), column - start};
  }
};

/// Apart from the merge, whose whole block would wait for each step of the search.
__global__ void find_splits(Grid grid, Round round, u64 tiles, u32* splits) {
  if (grid.thread() >= tiles) return;
  const Round::TileSources tile = round[grid.thread()];
  splits[grid.thread()] = split_of(tile.a, tile.a_size, tile.a + tile.a_size, tile.b_size, tile.taken);
}

/// Writes the first `keep` of each row: as pairs, or as u32 indices.
template <class Out>
__global__ void __launch_bounds__(kThreads) merge_tiles(Grid grid, Round round, const u32* splits, u32 keep, Out* out) {
  __shared__ std::array<u64, kTile + kItems> staged;
  const Round::TileSources tile = round[grid.block()];
  const u32 left = tile.a_size + tile.b_size - tile.taken;
  const u32 size = min(left, kTile);
  const u32 a_first = splits[grid.block()];
  const u32 a_size = (left <= kTile ? tile.a_size : splits[grid.block() + 1]) - a_first;
  const u32 b_first = tile.a_size + tile.taken - a_first;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 at = i * kThreads + threadIdx.x;
    if (at < size)
      __pipeline_memcpy_async(&staged[at], tile.a + (at < a_size ? a_first + at : b_first + at - a_size), sizeof(u64));
  }
  await_copies();

  const u32 taken = min(threadIdx.x * kItems, size);
  u32 a = split_of(staged.data(), a_size, staged.data() + a_size, size - a_size, taken);
  u32 b = a_size + taken - a;
  constexpr u64 kExhausted = ~u64{0};
  u64 from_a = a < a_size ? staged[a] : kExhausted;
  u64 from_b = b < size ? staged[b] : kExhausted;
  std::array<u64, kItems> merged;
  GGUF64_UNROLL
  for (u64& pair : merged) {
    const bool takes_a = from_a < from_b;
    pair = takes_a ? from_a : from_b;
    const u32 at = takes_a ? ++a : ++b;
    const u64 next = at < (takes_a ? a_size : size) ? staged[at] : kExhausted;
    from_a = takes_a ? next : from_a;
    from_b = takes_a ? from_b : next;
  }
  __syncthreads();
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) staged[threadIdx.x * kItems + i] = merged[i];
  __syncthreads();

  out += tile.row * keep + tile.column;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 at = i * kThreads + threadIdx.x;
    if (tile.column + at >= keep) break;
    out[at] = *reinterpret_cast<const Out*>(&staged[at]);  // The index is the low word.
  }
}

u64 longest_run(const Queue& queue) { return round_down(longest_block_row(queue), kTile); }

void sort_batch(Queue& queue, Keys keys, u64 rows, u32 length, u32 keep, u32* out, Scratch& scratch) {
  const u64 segments = std::bit_ceil(divide_up(length, longest_run(queue)));
  const u32 tiles_per_row = narrow<u32>(divide_up(length, kTile));
  const u64 tiles = rows * tiles_per_row;
  u64* pairs = scratch.reserve<u64>(2 * rows * length + tiles);
  u64* spare = pairs + rows * length;
  auto* splits = reinterpret_cast<u32*>(spare + rows * length);

  u32 run = narrow<u32>(divide_up(tiles_per_row, segments)) * kTile;
  sort_pairs_in_blocks(queue, keys, Segments(rows, length, run, run), pairs);
  for (; run < length; run *= 2, std::swap(pairs, spare)) {
    const Round round{pairs, length, run, tiles_per_row};
    queue.launch(find_splits, {divide_up(tiles, kThreads), kThreads}, round, tiles, splits);
    if (2 * run < length) {
      queue.launch(merge_tiles<u64>, {tiles, kThreads}, round, splits, length, spare);
    } else {
      queue.launch(merge_tiles<u32>, {tiles, kThreads}, round, splits, keep, out);
    }
  }
}

}  // namespace

u64 longest_merged_row(const Queue& queue) { return kMostSegments * longest_run(queue); }

void sort_by_merges(Queue& queue, Keys keys, u64 rows, u32 length, u32 keep, u32* out, Scratch& scratch) {
  const u64 batch = divide_up(rows, divide_up(rows * length, kBatchKeys));
  for (u64 first = 0; first < rows; first += batch) {
    sort_batch(queue, {keys.bits + first * length, keys.integers, keys.order}, std::min(batch, rows - first), length,
               keep, out + first * keep, scratch);
  }
}

}  // namespace gguf64::cuda
