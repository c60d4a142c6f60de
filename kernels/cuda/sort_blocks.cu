// A radix sort in shared memory, a byte of the key at a time.
//
// cub::BlockRadixSort fixes its size at compile time and moves keys and indices apart. Here one kernel fits any length,
// and only one word moves: 16 bits of the index beside the half of the key that is being sorted.
#include "kernels/cuda/digits.cuh"
#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

constexpr u32 kMostItems = 32;
constexpr u32 kMostThreads = 1024;

constexpr u32 shared_bytes(u32 warps, u32 items) { return (warps + 1) * kDigits * 4 + warps * kWarp * items * (4 + 2); }

template <class Out>
__global__ void __launch_bounds__(kMostThreads)
    sort_segment(Grid grid, Keys keys, Segments segments, u32 items, Out* out) {
  constexpr bool kPairs = sizeof(Out) == sizeof(u64);
  extern __shared__ Line memory[];
  u32* totals = memory[0].items.data();
  u32* counts = totals + kDigits;
  u32* sorted = counts + blockDim.x / kWarp * kDigits;
  auto* idle_halves = reinterpret_cast<u16*>(sorted + blockDim.x * items);
  u32* own_counts = counts + threadIdx.x / kWarp * kDigits;

  const Segments::Span span = segments[grid.block()];
  const u32 lane = threadIdx.x % kWarp;
  // A warp holds a contiguous stretch, which keeps ties in order.
  const u32 first = (threadIdx.x - lane) * items + lane;
  const auto for_each_item = [items](auto visit) {
    GGUF64_UNROLL
    for (u32 i = 0; i < kMostItems; ++i) {
      if (i % 4 == 0 && i >= items) break;
      visit(i);
    }
  };

  std::array<u32, kMostItems> words;
  const u32* from = keys.bits + span.first + first;
  for_each_item([&](u32 i) { words[i] = first + i * kWarp < span.length ? from[i * kWarp] : 0; });
  for_each_item([&](u32 i) {
    const u32 index = first + i * kWarp;
    const u32 key = index < span.length ? keys.key_of(words[i]) : ~0U;
    idle_halves[index] = static_cast<u16>(key >> 16);
    words[i] = key << 16 | index;
  });

#pragma unroll 1
  for (u32 pass = 0; pass < 4; ++pass) {
    if (pass > 0) for_each_item([&](u32 i) { words[i] = sorted[first + i * kWarp]; });
    if (pass == 2) {
      for_each_item([&](u32 i) {
        u16& half = idle_halves[words[i] & 0xFFFF];
        const u32 upper = half;
        if (kPairs) half = static_cast<u16>(words[i] >> 16);
        words[i] = __byte_perm(words[i], upper, 0x5410);
      });
    }
    const u32 digit_byte = 0x4442 + pass % 2;

    Packet<u32, kDigitsPerLane>{}.store(own_counts + lane * kDigitsPerLane);
    __syncwarp();
    for_each_item([&](u32 i) { atomicAdd(&own_counts[__byte_perm(words[i], 0, digit_byte)], 1); });
    place_digits(counts, own_counts, totals);

    for_each_item([&](u32 i) { sorted[take_place(own_counts, __byte_perm(words[i], 0, digit_byte))] = words[i]; });
    __syncthreads();
  }
  out += span.first_kept;
  const u32 start = kPairs ? low_word(span.first % segments.row_length) : 0;
  for (u32 i = threadIdx.x; i < span.kept; i += blockDim.x) {
    const u32 index = sorted[i] & 0xFFFF;
    if constexpr (kPairs) {
      out[i] = pack(sorted[i] - index + idle_halves[index], start + index);
    } else {
      out[i] = index;
    }
  }
}

template <class Out>
void sort_segments(Queue& queue, Keys keys, const Segments& segments, Out* out) {
  const u32 warps = narrow<u32>(divide_up(segments.length, u64{kWarp} * kMostItems));
  const u32 items = narrow<u32>(round_up(divide_up(segments.length, u64{warps} * kWarp), 4));
  queue.launch(sort_segment<Out>, {segments.count, warps * kWarp, shared_bytes(warps, items)}, keys, segments, items,
               out);
}

}  // namespace

u32 longest_block_row(const Queue& queue) {
  u32 warps = kMostThreads / kWarp;
  while (shared_bytes(warps, kMostItems) > queue.max_shared_bytes) --warps;
  return warps * kWarp * kMostItems;
}

void sort_in_blocks(Queue& queue, Keys keys, const Segments& segments, u32* out) {
  sort_segments(queue, keys, segments, out);
}

void sort_pairs_in_blocks(Queue& queue, Keys keys, const Segments& segments, u64* out) {
  sort_segments(queue, keys, segments, out);
}

}  // namespace gguf64::cuda
