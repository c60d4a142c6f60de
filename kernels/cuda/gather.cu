// Strided copies, with a cast between float types on the way: by rows, or by tiled transposes.
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/staging.cuh"
#include "kernels/formats/casts.hpp"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 256;
constexpr u32 kPacketsPerThread = 4;

/// Thinner planes would leave most of a tile empty.
constexpr u64 kShortestTransposedSide = 16;

template <class Bits>
struct Move {
  using In = Bits;
  using Out = Bits;
  GGUF64_FN static Out apply(In value, bool& /*lost*/) { return value; }
};

template <Type From, Type To>
struct Cast {
  using In = FloatBits<From>;
  using Out = FloatBits<To>;
  GGUF64_FN static Out apply(In value, bool& lost) { return round_to<To>(widen<From>(value), lost); }
};

/// A layout as a kernel's argument.
struct Strides {
  explicit Strides(const Layout& layout) : offset(layout.offset), rank(narrow<u32>(layout.axes.size())) {
    std::copy(layout.axes.begin(), layout.axes.end(), axes.begin());
  }

  [[nodiscard]] GGUF64_FN u64 index_of(u64 position) const {
    u64 index = offset;
    GGUF64_UNROLL
    for (u32 a = 0; a < kMaxRank; ++a) {
      if (a + 1 >= rank) return index + position * axes[a].stride;
      const u64 rest = position / axes[a].extent;
      index += (position - rest * axes[a].extent) * axes[a].stride;
      position = rest;
    }
    return index;
  }

  u64 offset;
  u32 rank;
  std::array<Axis, kMaxRank> axes{};
};

template <class Op, u32 Width>
__global__ void __launch_bounds__(kThreads)
    gather_rows(Grid grid, const typename Op::In* from, Strides strides, u64 packets, typename Op::Out* to, u32* lost) {
  const u64 first = grid.block() * (kThreads * kPacketsPerThread) + threadIdx.x;
  std::array<Packet<typename Op::In, Width>, kPacketsPerThread> loaded;
  GGUF64_UNROLL
  for (u32 i = 0; i < kPacketsPerThread; ++i) {
    const u64 packet = first + i * kThreads;
    if (packet < packets) loaded[i] = loaded[i].load(from + strides.index_of(packet * Width));
  }
  bool overflowed = false;
  GGUF64_UNROLL
  for (u32 i = 0; i < kPacketsPerThread; ++i) {
    const u64 packet = first + i * kThreads;
    if (packet >= packets) break;
    Packet<typename Op::Out, Width> result;
    GGUF64_UNROLL
    for (u32 k = 0; k < Width; ++k) result.items[k] = Op::apply(loaded[i].items[k], overflowed);
    result.write(to + packet * Width);
  }
  if (overflowed) *lost = 1;
}

/// A tile's side, so that memory is read and written 256 bytes at a time.
template <class T>
constexpr u32 kSide = sizeof(T) == 1 ? 128 : 256 / sizeof(T);

template <class T>
constexpr u32 kLineItems = 16 / sizeof(T);

struct Planes {
  Axis across;
  u64 along;
  u64 along_out_stride;
  u64 tiles_across;
  u64 tiles_along;
  Strides sources;
  Strides outputs;
};

template <class Op, bool ByLines>
__global__ void __launch_bounds__(kThreads)
    transpose_tiles(Grid grid, const typename Op::In* from, Planes planes, typename Op::Out* to, u32* lost) {
  using In = typename Op::In;
  using Out = typename Op::Out;
  constexpr u32 kAlong = kSide<In>;
  constexpr u32 kAcross = kSide<Out>;
  constexpr u32 kInWidth = ByLines ? kLineItems<In> : 1;
  constexpr u32 kOutWidth = ByLines ? kLineItems<Out> : 1;
  __shared__ Packet<In, kAcross * kAlong> tile;
  // Lines are shuffled within their row, so that reading a column spreads over the banks.
  const auto place = [&](u32 x, u32 y) { return &tile.items[x * kAlong + (y ^ (x / kOutWidth % 8 * kLineItems<In>))]; };

  const u64 column = grid.block() / planes.tiles_across;
  const u64 plane = column / planes.tiles_along;
  const u64 x0 = (grid.block() - column * planes.tiles_across) * kAcross;
  const u64 y0 = (column - plane * planes.tiles_along) * kAlong;
  const u32 across = tile_size(planes.across.extent, x0, kAcross);
  const u32 along = tile_size(planes.along, y0, kAlong);

  from += planes.sources.index_of(plane) + x0 * planes.across.stride + y0;
#pragma unroll 4
  for (u32 i = threadIdx.x * kInWidth; i < kAcross * kAlong; i += kThreads * kInWidth) {
    const u32 x = i / kAlong;
    const u32 y = i % kAlong;
    if (x >= across || y >= along) continue;
    if constexpr (ByLines) {
      __pipeline_memcpy_async(place(x, y), from + x * planes.across.stride + y, 16);
    } else {
      *place(x, y) = from[x * planes.across.stride + y];
    }
  }
  to += planes.outputs.index_of(plane) + y0 * planes.along_out_stride + x0;
  await_copies();

  bool overflowed = false;
#pragma unroll 4
  for (u32 i = threadIdx.x * kOutWidth; i < kAcross * kAlong; i += kThreads * kOutWidth) {
    const u32 x = i % kAcross;
    const u32 y = i / kAcross;
    if (x >= across || y >= along) continue;
    Packet<Out, kOutWidth> result;
    GGUF64_UNROLL
    for (u32 k = 0; k < kOutWidth; ++k) result.items[k] = Op::apply(*place(x + k, y), overflowed);
    result.write(to + y * planes.along_out_stride + x);
  }
  if (overflowed) *lost = 1;
}

/// Whether each run of consecutive values starts, and ends, on a multiple of `width` of them.
template <class T>
bool comes_in_packets(const T* values, const Layout& layout, u64 width) {
  return is_aligned(values + layout.offset, width * sizeof(T)) &&
         std::count_if(layout.axes.begin(), layout.axes.end(), [](Axis axis) { return axis.stride == 1; }) == 1 &&
         std::all_of(layout.axes.begin(), layout.axes.end(),
                     [width](Axis axis) { return (axis.stride == 1 ? axis.extent : axis.stride) % width == 0; });
}

template <class Op>
void gather_with(Queue& queue, const void* values, const Layout& layout, void* out) {
  using In = typename Op::In;
  using Out = typename Op::Out;
  const auto* from = static_cast<const In*>(values);
  auto* to = static_cast<Out*>(out);

  if (const auto plan = Transposition::of(layout, kShortestTransposedSide)) {
    const Planes planes{plan->across,
                        plan->along,
                        plan->along_out_stride,
                        divide_up(plan->across.extent, kSide<Out>),
                        divide_up(plan->along, kSide<In>),
                        Strides(plan->sources),
                        Strides(plan->outputs)};
    const bool by_lines = comes_in_packets(from, layout, kLineItems<In>) && is_aligned(to, 16) &&
                          plan->across.extent % kLineItems<Out> == 0;
    queue.launch(by_lines ? transpose_tiles<Op, true> : transpose_tiles<Op, false>,
                 {planes.tiles_across * planes.tiles_along * plan->sources.count(), kThreads}, from, planes, to,
                 queue.lost);
    return;
  }
  constexpr u32 kWidth = std::min(kLineItems<In>, kLineItems<Out>);
  const bool wide =
      layout.axes[0].stride == 1 && comes_in_packets(from, layout, kWidth) && is_aligned(to, kWidth * sizeof(Out));
  const u64 packets = layout.count() / (wide ? kWidth : 1);
  queue.launch(wide ? gather_rows<Op, kWidth> : gather_rows<Op, 1>,
               {divide_up(packets, u64{kThreads} * kPacketsPerThread), kThreads}, from, Strides(layout), packets, to,
               queue.lost);
}

}  // namespace

void gather(Queue& queue, const Values& values, const Layout& layout, Type to, void* out) {
  if (values.type != to) {
    visit_type<is_float>(values.type, [&]<Type From>(Tag<From>) {
      visit_type<is_float>(to, [&]<Type To>(Tag<To>) {
        if constexpr (From != To) gather_with<Cast<From, To>>(queue, values.data, layout, out);
      });
    });
    return;
  }
  visit_bits(to, [&]<class Bits>(Bits) { gather_with<Move<Bits>>(queue, values.data, layout, out); });
}

}  // namespace gguf64::cuda
