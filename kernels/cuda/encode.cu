// Runs the shared encoders with a block in each thread.
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/staging.cuh"
#include "kernels/formats/casts.hpp"
#include "kernels/formats/levels.hpp"

namespace gguf64::cuda {
namespace {

#include "kernels/formats/encoders.inl"

constexpr u32 kThreads = 128;

struct Lane {
  using Float = float;
  using Int = i32;
  using Word = u32;

  GGUF64_FN static Int truncate(Float x) { return __float2int_rz(x); }
  GGUF64_FN static Float to_float(Int x) { return static_cast<Float>(x); }
  GGUF64_FN static Word word(Int x) { return static_cast<Word>(x); }
  GGUF64_FN static Float magnitude(Float x) { return fabsf(x); }
  GGUF64_FN static Word half(Float x) { return float_to_half(x); }
};

template <Type T>
__global__ void __launch_bounds__(kThreads) encode_tiles(Grid grid, const u8* values, u64 blocks, u8* out, u32* lost) {
  constexpr u32 kInBytes = sizeof(Unencoded<Lane>);
  constexpr u32 kPitch = kInBytes + 16;  // Padding spreads the threads' blocks over the banks.
  __shared__ Packet<u8, kThreads * kPitch> in;
  __shared__ Packet<u16, kThreads * kBlockBytes<T> / 2> halves;

  const u64 first = grid.block() * kThreads;
  const u32 count = tile_size(blocks, first, kThreads);
  stage<kThreads, true>(in.items.data(), values + first * kInBytes, count * kInBytes);
  if (threadIdx.x < count) {
    const Encoded<Lane, T> block =
        encode_block<Lane>(Tag<T>{}, Packet<float, 32>::load(&in.items[threadIdx.x * kPitch]).items);
    u16* to = &halves.items[threadIdx.x * kBlockBytes<T> / 2];
    to[0] = static_cast<u16>(block.scale);
    GGUF64_UNROLL
    for (u32 i = 0; i + 1 < kBlockBytes<T> / 2; ++i) to[i + 1] = static_cast<u16>(block.rest[i / 2] >> (i % 2 * 16));
    if (block.lost != 0) *lost = 1;
  }
  unstage<kThreads>(out + first * kBlockBytes<T>, reinterpret_cast<const u8*>(&halves), count * kBlockBytes<T>);
}

}  // namespace

void encode(Queue& queue, const Values& values, Type to, void* out) {
  visit_type<has_encoder>(to, [&]<Type T>(Tag<T>) {
    const u64 blocks = values.count / kBlockValues<T>;
    queue.launch(encode_tiles<T>, {divide_up(blocks, kThreads), kThreads}, offset_by(values.data, 0), blocks,
                 offset_by(out, 0), queue.lost);
  });
}

}  // namespace gguf64::cuda
