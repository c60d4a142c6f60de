// One very long row: a radix sort that counts and scatters each byte of the key across the whole device.
//
// CUB's needs keys and indices in memory before it starts, and writes both to the end. Here the first pass makes them
// as it reads the values, and the last one writes only the indices.
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/digits.cuh"
#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 512;
constexpr u32 kItems = 16;
constexpr u32 kTileKeys = kThreads * kItems;
constexpr u32 kKeyBytes = sizeof(u32);

/// What a pass reads. Before the first, `words` are the row's values and there are no indices yet.
struct Unsorted {
  Keys words;
  const u32* indices;
  u32 count;
  u32 byte;  ///< Of the key, from the lowest.

  [[nodiscard]] GGUF64_FN u32 key_of(u32 word) const { return byte == 0 ? words.key_of(word) : word; }
  [[nodiscard]] GGUF64_FN u32 digit_of(u32 key) const { return __byte_perm(key, 0, 0x4440 + byte); }
};

/// A thread's keys of a tile, a warp apart from `first` on. Those past the end sort last.
GGUF64_FN std::array<u32, kItems> load_keys(const Unsorted& from, u64 first) {
  std::array<u32, kItems> keys;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) keys[i] = first + i * kWarp < from.count ? from.words.bits[first + i * kWarp] : 0;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) keys[i] = first + i * kWarp < from.count ? from.key_of(keys[i]) : ~0U;
  return keys;
}

/// A warp holds a contiguous stretch, which keeps ties in order.
GGUF64_FN u64 first_key_of_thread(const Grid& grid) {
  const u32 lane = threadIdx.x % kWarp;
  return grid.block() * kTileKeys + (threadIdx.x - lane) * kItems + lane;
}

/// Writes every tile's count of one digit, then of the next, so that their running sum is where each goes.
__global__ void __launch_bounds__(kThreads) count_digits(Grid grid, Unsorted from, u32* counts) {
  __shared__ std::array<u32, kDigits> seen;
  const std::array<u32, kItems> keys = load_keys(from, first_key_of_thread(grid));
  if (threadIdx.x < kDigits) seen[threadIdx.x] = 0;
  __syncthreads();
  GGUF64_UNROLL
  for (const u32 key : keys) atomicAdd(&seen[from.digit_of(key)], 1);
  __syncthreads();
  if (threadIdx.x < kDigits) counts[threadIdx.x * grid.blocks() + grid.block()] = seen[threadIdx.x];
}

struct ScatterMemory {
  std::array<u32, kTileKeys> sorted;
  std::array<u32, kThreads / kWarp * kDigits> counts;
  std::array<u32, kDigits> totals;
  std::array<u32, kDigits> shifts;  ///< From a place in the sorted tile to the one in the row.
};

/// Sorts a tile in shared memory first, so that each digit's keys leave side by side.
__global__ void __launch_bounds__(kThreads, 2)
    scatter_digits(Grid grid, Unsorted from, const u32* starts, u32* keys_out, u32* indices_out) {
  extern __shared__ Line memory[];
  auto& shared = *reinterpret_cast<ScatterMemory*>(memory);
  u32* own_counts = &shared.counts[threadIdx.x / kWarp * kDigits];
  const u64 first = first_key_of_thread(grid);
  const u32 count = tile_size(from.count, grid.block() * kTileKeys, kTileKeys);

  const std::array<u32, kItems> keys = load_keys(from, first);
  const u32 start = threadIdx.x < kDigits ? starts[threadIdx.x * grid.blocks() + grid.block()] : 0;
  Packet<u32, kDigitsPerLane>{}.store(own_counts + threadIdx.x % kWarp * kDigitsPerLane);
  __syncwarp();
  GGUF64_UNROLL
  for (const u32 key : keys) atomicAdd(&own_counts[from.digit_of(key)], 1);
  place_digits(shared.counts.data(), own_counts, shared.totals.data());
  __syncthreads();
  if (threadIdx.x < kDigits) shared.shifts[threadIdx.x] = start - shared.counts[threadIdx.x];
  __syncthreads();

  std::array<u32, kItems> places;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    places[i] = take_place(own_counts, from.digit_of(keys[i]));
    shared.sorted[places[i]] = keys[i];
  }
  std::array<u32, kItems> indices;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u64 at = first + i * kWarp;
    indices[i] = from.byte > 0 && at < from.count ? from.indices[at] : low_word(at);
  }
  __syncthreads();

  std::array<u32, kItems> targets;
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 place = threadIdx.x + i * kThreads;
    const u32 key = shared.sorted[place];
    targets[i] = shared.shifts[from.digit_of(key)] + place;
    if (keys_out != nullptr && place < count) keys_out[targets[i]] = key;
  }
  __syncthreads();
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) shared.sorted[places[i]] = indices[i];
  __syncthreads();
  GGUF64_UNROLL
  for (u32 i = 0; i < kItems; ++i) {
    const u32 place = threadIdx.x + i * kThreads;
    if (place < count) indices_out[targets[i]] = shared.sorted[place];
  }
}

}  // namespace

void sort_by_scattering(Queue& queue, Keys keys, u32 length, u32* out, Scratch& scratch) {
  const u64 tiles = divide_up(length, kTileKeys);
  const u32 counters = narrow<u32>(tiles * kDigits);
  const auto running_sum = [&](void* storage, std::size_t bytes, u32* counts) {
    check(cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counters, queue.stream), "to sort");
    return bytes;
  };
  const u64 storage_bytes = running_sum(nullptr, 0, nullptr);
  const u64 pitch = tiles * kTileKeys;
  u32* memory = scratch.reserve<u32>(3 * pitch + counters + divide_up(storage_bytes, sizeof(u32)));
  const std::array key_arrays{memory, memory + pitch};
  const std::array index_arrays{memory + 2 * pitch, out};
  u32* counts = memory + 3 * pitch;

  Unsorted from{keys, nullptr, length, 0};
  for (; from.byte < kKeyBytes; ++from.byte) {
    u32* keys_out = from.byte + 1 < kKeyBytes ? key_arrays[from.byte % 2] : nullptr;
    u32* indices_out = index_arrays[from.byte % 2];
    queue.launch(count_digits, {tiles, kThreads}, from, counts);
    running_sum(counts + counters, storage_bytes, counts);
    queue.launch(scatter_digits, {tiles, kThreads, sizeof(ScatterMemory)}, from, counts, keys_out, indices_out);
    from.words.bits = keys_out;
    from.indices = indices_out;
  }
}

}  // namespace gguf64::cuda
