// One very long row: a radix sort that counts and scatters each byte of the key across the whole device.
//
// CUB's needs keys and indices in memory before it starts, and moves both whole to the end. Here the first pass makes
// them as it reads the values, and each pass drops the byte that it has sorted by.
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/digits.cuh"
#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 384;
constexpr u32 kBlocksAtOnce = 2;
constexpr u32 kItems = 24;
constexpr u32 kTileKeys = kThreads * kItems;

/// A shorter one would leave much of the device idle.
constexpr u64 kShortestRow = u64{1} << 22;

/// With all four bytes of each key left, they are still the row's values, and have no indices yet.
template <u32 Bytes>
constexpr bool kIsRow = Bytes == sizeof(u32);

/// What a pass reads: so many `Bytes` of each key, and its index. With no bytes left, the indices are the result.
template <u32 Bytes>
struct Unsorted {
  using Word = std::conditional_t<(Bytes > 2), u32, std::conditional_t<Bytes == 2, u16, u8>>;

  Keys row;
  u32 count;
  Word* words = nullptr;
  u32* indices = nullptr;

  [[nodiscard]] GGUF64_FN const Word* source() const {
    if constexpr (kIsRow<Bytes>) {
      return row.bits;
    } else {
      return words;
    }
  }
  [[nodiscard]] GGUF64_FN u32 key_of(u32 word) const { return kIsRow<Bytes> ? row.key_of(word) : word; }
};

/// How many keys a tile has from its place `first` on.
GGUF64_FN u32 keys_from(u32 first, u32 row_length, u64 tile) {
  return max(first, tile_size(row_length, tile * kTileKeys, kTileKeys)) - first;
}

/// Writes every tile's count of one digit, then of the next, so that their running sum is where each goes.
template <u32 Bytes>
__global__ void __launch_bounds__(kThreads) count_digits(Grid grid, Unsorted<Bytes> from, u32* counts) {
  using Word = typename Unsorted<Bytes>::Word;
  constexpr u32 kPacked = kIsRow<Bytes> ? 1 : Bytes > 2 ? 4 : 8;  // Keys to a load. A row may lie anywhere.
  static_assert(kItems % kPacked == 0);
  constexpr u32 kStep = kThreads * kPacked;
  __shared__ std::array<u32, kDigits> seen;
  const u32 first = threadIdx.x * kPacked;
  const u32 left = keys_from(first, from.count, grid.block());
  const Word* words = from.source() + grid.block() * kTileKeys + first;

  std::array<Packet<Word, kPacked>, kItems / kPacked> packets{};
  GGUF64_UNROLL
  for (u32 i = 0; i < packets.size(); ++i) {
    if (i * kStep < left) packets[i] = Packet<Word, kPacked>::load(&words[i * kStep]);
  }
  if (threadIdx.x < kDigits) seen[threadIdx.x] = 0;
  __syncthreads();
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 key = from.key_of(packets[i / kPacked].items[i % kPacked]);
    if (i / kPacked * kStep + i % kPacked < left) atomicAdd(&seen[key % kDigits], 1);
  }
  __syncthreads();
  if (threadIdx.x < kDigits) counts[threadIdx.x * grid.blocks() + grid.block()] = seen[threadIdx.x];
}

struct alignas(8) Indexed {
  u32 key;
  u32 index;
};

struct ScatterMemory {
  std::array<Indexed, kTileKeys> sorted;
  std::array<u32, kThreads / kWarp * kDigits> counts;
  std::array<u32, kDigits> totals;
  std::array<u32, kDigits> shifts;  ///< From a place in the sorted tile to the one in the row.
};

/// Sorts a tile in shared memory first, so that each digit's keys leave side by side.
template <u32 Bytes>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce)
    scatter_digits(Grid grid, Unsorted<Bytes> from, const u32* starts, Unsorted<Bytes - 1> to) {
  extern __shared__ Line memory[];
  auto& shared = *reinterpret_cast<ScatterMemory*>(memory);
  const u32 lane = threadIdx.x % kWarp;
  u32* own_counts = &shared.counts[threadIdx.x / kWarp * kDigits];
  // A warp holds a contiguous stretch, which keeps ties in order.
  const u32 first = (threadIdx.x - lane) * kItems + lane;
  const u32 left = keys_from(first, from.count, grid.block());
  const u64 first_in_row = grid.block() * kTileKeys + first;

  std::array<Indexed, kItems> items;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u64 at = first_in_row + u64{i} * kWarp;
    const bool exists = i * kWarp < left;
    items[i].key = exists ? from.source()[at] : ~0U;  // Those past the end sort last.
    items[i].index = exists && !kIsRow<Bytes> ? from.indices[at] : low_word(at);
  }
  const u32 start = threadIdx.x < kDigits ? starts[threadIdx.x * grid.blocks() + grid.block()] : 0;
  Packet<u32, kDigitsPerLane>{}.store(own_counts + lane * kDigitsPerLane);
  __syncwarp();
  // Values become keys only now, so that all the loads were in flight together.
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    if (i * kWarp < left) items[i].key = from.key_of(items[i].key);
    atomicAdd(&own_counts[items[i].key % kDigits], 1);
  }
  place_digits(shared.counts.data(), own_counts, shared.totals.data());
  __syncthreads();
  if (threadIdx.x < kDigits) shared.shifts[threadIdx.x] = start - shared.counts[threadIdx.x];
  __syncthreads();

  GGUF64_UNROLL
  for (const Indexed& item : items) shared.sorted[take_place(own_counts, item.key % kDigits)] = item;
  __syncthreads();
  const u32 count = keys_from(0, from.count, grid.block());
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 place = threadIdx.x + i * kThreads;
    const Indexed item = shared.sorted[place];
    const u32 target = shared.shifts[item.key % kDigits] + place;
    if (place >= count) continue;
    if constexpr (Bytes > 1) to.words[target] = static_cast<typename Unsorted<Bytes - 1>::Word>(item.key / kDigits);
    to.indices[target] = item.index;
  }
}

}  // namespace

bool suits_scattering(const Queue& queue, u64 length) {
  return length >= kShortestRow && sizeof(ScatterMemory) <= queue.max_shared_bytes;
}

void sort_by_scattering(Queue& queue, Keys keys, u32 length, u32* out, Scratch& scratch) {
  const u64 tiles = divide_up(length, kTileKeys);
  const u32 counters = narrow<u32>(tiles * kDigits);
  const auto running_sum = [&](void* storage, std::size_t bytes, u32* counts) {
    check(cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counters, queue.stream), "to sort");
    return bytes;
  };
  const u64 storage_bytes = running_sum(nullptr, 0, nullptr);
  const u64 pitch = tiles * kTileKeys;
  u32* indices = scratch.reserve<u32>(2 * pitch + pitch / 2 + counters + divide_up(storage_bytes, sizeof(u32)));
  u32* words = indices + pitch;
  u32* halves = words + pitch;
  u32* counts = halves + pitch / 2;

  const auto pass = [&]<u32 Bytes>(Unsorted<Bytes> from, Unsorted<Bytes - 1> to) {
    queue.launch(count_digits<Bytes>, {tiles, kThreads}, from, counts);
    running_sum(counts + counters, storage_bytes, counts);
    queue.launch(scatter_digits<Bytes>, {tiles, kThreads, sizeof(ScatterMemory)}, from, counts, to);
    return to;
  };
  // No pass can write where it reads, so keys alternate between two buffers, and indices between one and the result.
  const auto three = pass(Unsorted<4>{keys, length}, {keys, length, words, indices});
  const auto two = pass(three, {keys, length, reinterpret_cast<u16*>(halves), out});
  const auto one = pass(two, {keys, length, reinterpret_cast<u8*>(words), indices});
  pass(one, {keys, length, nullptr, out});
}

}  // namespace gguf64::cuda
