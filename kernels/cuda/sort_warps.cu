// Sorting networks in registers. Each key is packed with its index, so that pairs are unique and the sort is stable.
#include <utility>

#include "kernels/cuda/sort.cuh"
#include "kernels/formats/sorting_network.hpp"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 128;

template <u32 Items>
using Pairs = std::array<u64, Items>;

GGUF64_FN void order_pair(u64& low, u64& high) {
  const bool swap = high < low;
  const u64 least = swap ? high : low;
  high = swap ? low : high;
  low = least;
}

template <u32 Items>
struct Network {
  u32 size = 0;
  std::array<u32, Items * Items> low{};
  std::array<u32, Items * Items> high{};
};

template <u32 Items>
constexpr Network<Items> kNetwork = [] {
  Network<Items> network;
  for_each_comparator(Items, [&](u32 i, u32 j) {
    network.low[network.size] = i;
    network.high[network.size++] = j;
  });
  return network;
}();

template <u32 Items, u32 Step>
constexpr u32 kLow = kNetwork<Items>.low[Step];
template <u32 Items, u32 Step>
constexpr u32 kHigh = kNetwork<Items>.high[Step];
template <u32 Items>
using Steps = std::make_integer_sequence<u32, kNetwork<Items>.size>;

template <u32 Items, u32... Step>
GGUF64_FN void sort_own(u64* pairs, std::integer_sequence<u32, Step...> /*steps*/) {
  (order_pair(pairs[kLow<Items, Step>], pairs[kHigh<Items, Step>]), ...);
}

/// Sorts a thread's pairs, which are bitonic.
template <u32 Items>
GGUF64_FN void merge_own(u64* pairs) {
  if constexpr (Items % 2 == 1) {
    sort_own<Items>(pairs, Steps<Items>{});
  } else {
    GGUF64_UNROLL
    for (u32 i = 0; i < Items / 2; ++i) order_pair(pairs[i], pairs[i + Items / 2]);
    merge_own<Items / 2>(pairs);
    merge_own<Items / 2>(pairs + Items / 2);
  }
}

GGUF64_FN u64 from_lane(u64 pair, u32 lane_xor) { return __shfl_xor_sync(kAllLanes, pair, static_cast<int>(lane_xor)); }
GGUF64_FN u64 pick(u64 own, u64 other, bool greater) { return (other < own) != greater ? other : own; }

/// Compares each pair with its mirror image in another lane, and keeps the lesser or the greater.
template <u32 Items>
GGUF64_FN void split_mirrored(Pairs<Items>& pairs, u32 lane_xor, bool greater) {
  GGUF64_UNROLL
  for (u32 i = 0; i < Items / 2; ++i) {
    const u64 for_front = from_lane(pairs[Items - 1 - i], lane_xor);
    const u64 for_back = from_lane(pairs[i], lane_xor);
    pairs[i] = pick(pairs[i], for_front, greater);
    pairs[Items - 1 - i] = pick(pairs[Items - 1 - i], for_back, greater);
  }
}

/// Sorts the pairs of each `lanes` neighbouring lanes, so that the first lane has the least.
template <u32 Items>
GGUF64_FN void sort_across(Pairs<Items>& pairs, u32 lanes) {
  sort_own<Items>(pairs.data(), Steps<Items>{});
#pragma unroll 1
  for (u32 half = 1; half < lanes; half *= 2) {
    split_mirrored<Items>(pairs, 2 * half - 1, (threadIdx.x & half) != 0);
#pragma unroll 1
    for (u32 distance = half / 2; distance > 0; distance /= 2) {
      GGUF64_UNROLL
      for (u64& pair : pairs) pair = pick(pair, from_lane(pair, distance), (threadIdx.x & distance) != 0);
    }
    merge_own<Items>(pairs.data());
  }
}

/// Each warp passes its rows through shared memory, so that global accesses are contiguous whatever their length.
template <u32 Items>
__global__ void __launch_bounds__(kThreads)
    sort_rows(Grid grid, Keys keys, u64 rows, u32 length, u32 keep, u32 lanes, u32* out) {
  __shared__ std::array<std::array<u32, (kWarp + 1) * Items>, kThreads / kWarp> tiles;
  const auto slot = [&](u32 at) -> u32& { return tiles[threadIdx.x / kWarp][at + at / kWarp]; };
  const u32 lane = threadIdx.x % kWarp;
  const u64 first_row = grid.thread() / kWarp * (kWarp / lanes);
  if (first_row >= rows) return;
  const u32 warp_rows = tile_size(rows, first_row, kWarp / lanes);
  const u32 row = lane / lanes;
  const u32 first = lane % lanes * Items;

  const u32* from = keys.bits + first_row * length + lane;
  std::array<u32, Items> loaded;
  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) loaded[i] = i * kWarp + lane < warp_rows * length ? from[i * kWarp] : 0;
  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) slot(i * kWarp + lane) = keys.key_of(loaded[i]);
  __syncwarp();
  Pairs<Items> pairs;
  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) pairs[i] = pack(first + i < length ? slot(row * length + first + i) : ~0U, first + i);
  __syncwarp();

  sort_across<Items>(pairs, lanes);

  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) {
    if (first + i < keep) slot(row * keep + first + i) = low_word(pairs[i]);
  }
  __syncwarp();
  out += first_row * keep + lane;
  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) {
    if (i * kWarp + lane < warp_rows * keep) out[i * kWarp] = slot(i * kWarp + lane);
  }
}

/// Each lane keeps its best `Items` while it walks its share of a segment; then the lanes merge theirs.
template <u32 Items>
__global__ void __launch_bounds__(kThreads) select_best(Grid grid, Keys keys, Segments segments, u32 lanes, u32* out) {
  const u64 segment = grid.thread() / lanes;
  const Segments::Span span = segment < segments.count ? segments[segment] : Segments::Span{};
  const u32* from = keys.bits + span.first;
  const u32 lane = threadIdx.x % lanes;

  Pairs<Items> best;
  GGUF64_UNROLL
  for (u64& pair : best) pair = pack(~0U, ~0U);
#pragma unroll 1
  for (u32 first = lane; first < span.length; first += Items * lanes) {
    std::array<u32, Items> loaded;
    GGUF64_UNROLL
    for (u32 i = 0; i < Items; ++i) loaded[i] = first + i * lanes < span.length ? from[first + i * lanes] : 0;
    Pairs<Items> pairs;
    GGUF64_UNROLL
    for (u32 i = 0; i < Items; ++i) {
      const u32 index = first + i * lanes;
      pairs[i] = pack(index < span.length ? keys.key_of(loaded[i]) : ~0U, index);
    }
    sort_own<Items>(pairs.data(), Steps<Items>{});
    GGUF64_UNROLL
    for (u32 i = 0; i < Items; ++i) best[i] = pick(best[i], pairs[Items - 1 - i], false);
    merge_own<Items>(best.data());
  }
#pragma unroll 1
  for (u32 distance = 1; distance < lanes; distance *= 2) {
    split_mirrored<Items>(best, distance, false);
    merge_own<Items>(best.data());
  }
  GGUF64_UNROLL
  for (u32 i = 0; i < Items; ++i) {
    if (i < span.kept && (i & (lanes - 1)) == lane) out[span.first_kept + i] = low_word(best[i]);
  }
}

}  // namespace

void sort_in_warps(Queue& queue, Keys keys, u64 rows, u32 length, u32 keep, u32* out) {
  // Lanes come in powers of two, so the choice of items is what keeps padding small.
  const u32 lanes = std::bit_ceil(narrow<u32>(divide_up(length, length <= 256 ? 20 : 32)));
  const std::initializer_list<std::pair<u32, decltype(&sort_rows<8>)>> kernels{
      {8U, &sort_rows<8>},   {12U, &sort_rows<12>}, {16U, &sort_rows<16>},
      {20U, &sort_rows<20>}, {24U, &sort_rows<24>}, {32U, &sort_rows<32>}};
  const auto kernel =
      std::find_if(kernels.begin(), kernels.end(), [=](auto sized) { return sized.first * lanes >= length; })->second;
  queue.launch(kernel, {divide_up(rows * lanes, kThreads), kThreads}, keys, rows, length, keep, lanes, out);
}

void select_in_warps(Queue& queue, Keys keys, const Segments& segments, u32* out) {
  const u32 items = segments.keep <= 8 ? 8 : kMostKeptInWarps;
  // Merging lanes costs as much as a step of the walk, so each should take several steps.
  const u32 lanes = std::clamp(std::bit_floor(segments.length / (8 * items)), 4U, kWarp);
  queue.launch(items == 8 ? select_best<8> : select_best<kMostKeptInWarps>,
               {divide_up(segments.count * lanes, kThreads), kThreads}, keys, segments, lanes, out);
}

}  // namespace gguf64::cuda
