// Dequantization and casts.
#include <cuda_bf16.h>

#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/tiles.cuh"

namespace gguf64::cuda {
namespace {

/// Every thread works out where a tile lies among rows. With 16-bit results there is too little writing to hide that,
/// so fewer threads each take more of the tile.
template <Type From, Type To>
constexpr u32 kThreads = kIsFlat<From> || To == Type::F32 ? 256 : 128;
constexpr u32 kTileValues = 8192;

/// Word `i` of a tame strip as `To`.
template <Type To, u32 Count>
GGUF64_FN u32 packed_word(const FloatStrip<Count>& strip, u32 i) {
  if constexpr (To == Type::F32) {
    return __float_as_uint(strip.value[i]);
  } else if constexpr (To == Type::F16) {
    const __half2_raw pair = __floats2half2_rn(strip.value[2 * i], strip.value[2 * i + 1]);
    return pair.x | u32{pair.y} << 16;
  } else {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(strip.value[2 * i], strip.value[2 * i + 1]);
    return pair.x | u32{pair.y} << 16;
  }
}

/// Each thread stores 16 bytes beside its neighbour's, which is what keeps memory at its peak.
template <Type From, Type To>
__global__ void __launch_bounds__(kThreads<From, To>)
    decode_tiles(Grid grid, Values values, FloatBits<To>* out, u32* lost) {
  constexpr u32 kStrip = 16 / kBlockBytes<To>;
  __shared__ StagedTile<From, kTileValues> tile;
  const u32 count = tile.template load<kThreads<From, To>>(values, grid.block());
  const u32 in_lines = is_aligned(out, 16) ? count / kStrip * kStrip : 0;

#pragma unroll 2
  for (u32 step = 0; step < kTileValues; step += kThreads<From, To> * kStrip) {
    const u32 first = step + threadIdx.x * kStrip;
    if (first >= count) break;
    const u64 position = tile.position_of(first, grid.block());
    if (!tile.is_wanted(position, values)) continue;
    const FloatStrip<kStrip> strip = read_strip<kStrip, To>(tile, first, values.factor);
    if (strip.tame && first < in_lines) {
      Line{{packed_word<To>(strip, 0), packed_word<To>(strip, 1), packed_word<To>(strip, 2), packed_word<To>(strip, 3)}}
          .store(out + position);
      continue;
    }
    bool overflowed = false;
    GGUF64_UNROLL
    for (u32 i = 0; i < kStrip; ++i) {
      if (first + i < count) out[position + i] = round_to<To>(strip.value[i], overflowed);
    }
    if (overflowed) *lost = 1;
  }
}

__global__ void cast_values(Grid grid, Values values, Type to, void* out, u32* lost) {
  bool overflowed = false;
  for (u64 i = grid.thread(); i < values.count; i += grid.threads()) {
    store_double(load_double(values.type, values.data, i), to, out, i, overflowed);
  }
  if (overflowed) *lost = 1;
}

__global__ void add_to_values(Grid grid, float* values, u64 count, float addend) {
  for (u64 i = grid.thread(); i < count; i += grid.threads()) values[i] = sum_of(values[i], addend);
}

}  // namespace

void add(Queue& queue, float* values, u64 count, float addend) {
  queue.launch(add_to_values, Queue::elementwise(count), values, count, addend);
}

void decode(Queue& queue, const Values& values, Type to, void* out) {
  visit_type<has_f32_values>(values.type, [&]<Type From>(Tag<From>) {
    visit_type<is_float>(to, [&]<Type To>(Tag<To>) {
      queue.launch(decode_tiles<From, To>, {StagedTile<From, kTileValues>::tiles_in(values), kThreads<From, To>},
                   values, static_cast<FloatBits<To>*>(out), queue.lost);
    });
  });
}

void cast(Queue& queue, const Values& values, Type to, void* out) {
  queue.launch(cast_values, Queue::elementwise(values.count), values, to, out, queue.lost);
}

}  // namespace gguf64::cuda
