// Strided copies.
#include <algorithm>
#include <cstring>

#include "kernels/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vectors.inl"

/// The side of a square that is transposed in registers.
template <class T>
constexpr u32 kSquare = std::min<u32>(16, kLanes * 4 / sizeof(T));

template <class T>
HWY_INLINE void transpose_square(const T* from, u64 from_stride, T* to, u64 to_stride) {
  using Row = Vector<T, kSquare<T>>;
  std::array<Row, kSquare<T>> rows;
  GGUF64_UNROLL
  for (u32 i = 0; i < kSquare<T>; ++i) rows[i] = load_vector<Row>(from + i * from_stride);
  transpose<kSquare<T>>(rows.data());
  GGUF64_UNROLL
  for (u32 i = 0; i < kSquare<T>; ++i) std::memcpy(to + i * to_stride, &rows[i], sizeof(Row));
}

/// The processor cannot follow as many streams as a tile has rows.
template <class T>
HWY_INLINE void prefetch_column(const T* top, u64 stride) {
  GGUF64_UNROLL
  for (u32 i = 0; i < kSquare<T>; ++i) __builtin_prefetch(top + i * stride, /*for writing=*/0, /*into L2=*/2);
}

/// Tiles keep the pages in use within the TLB. A square at an edge steps back to overlap its neighbour.
template <class T>
void transpose_plane(const T* from, const Transposition& plan, T* to) {
  constexpr u64 kTile = 128;
  constexpr u64 kLineValues = 64 / sizeof(T);
  const u64 across = plan.across.extent;
  for (u64 y0 = 0; y0 < plan.along; y0 += kTile) {
    for (u64 x0 = 0; x0 < across; x0 += kTile) {
      for (u64 y1 = y0; y1 < std::min(y0 + kTile, plan.along); y1 += kSquare<T>) {
        for (u64 x1 = x0; x1 < std::min(x0 + kTile, across); x1 += kSquare<T>) {
          const u64 x = std::min(x1, across - kSquare<T>);
          const u64 y = std::min(y1, plan.along - kSquare<T>);
          const T* source = from + x * plan.across.stride + y;
          T* output = to + y * plan.along_out_stride + x;
          if (x1 % kLineValues == 0) prefetch_column(output + kTile, plan.along_out_stride);
          if (y1 % kLineValues == 0) prefetch_column(source + kTile * plan.across.stride, plan.across.stride);
          transpose_square(source, plan.across.stride, output, plan.along_out_stride);
        }
      }
    }
  }
}

template <class T>
bool try_transposing(const void* values, const Layout& layout, void* out) {
  const auto plan = Transposition::of(layout, kSquare<T>);
  for (u64 plane = 0; plan && plane < plan->sources.count(); ++plane) {
    transpose_plane(static_cast<const T*>(values) + plan->sources.index_of(plane), *plan,
                    static_cast<T*>(out) + plan->outputs.index_of(plane));
  }
  return plan.has_value();
}

/// Consecutive bytes that move together, and a layout in bytes of where each such item starts.
struct Items {
  u64 size;
  Layout starts;
};

Items items_of(const Layout& layout, u64 value_bytes) {
  const bool has_runs = layout.axes[0].stride == 1;
  Items items{value_bytes * (has_runs ? layout.axes[0].extent : 1), {layout.offset * value_bytes, {}}};
  for (const Axis& axis : std::span(layout.axes).subspan(has_runs ? 1 : 0))
    items.starts.axes.push_back({axis.extent, axis.stride * value_bytes});
  items.starts.axes.resize(std::max<u64>(2, items.starts.axes.size()));
  return items;
}

/// For any layout. It works through squares of the output's fastest axis and the source's, which stay in the cache.
/// `Size` is the items', or 0 for one that is not worth its own code.
template <u64 Size>
void move_items(const u8* from, const Items& items, u8* to) {
  constexpr u64 kSide = 32;
  struct Side {
    u64 extent;
    u64 from_stride;
    u64 to_stride;
  };
  const u64 size = Size != 0 ? Size : items.size;
  std::vector<Side> sides;
  for (u64 stride = size; const Axis& axis : items.starts.axes) {
    sides.push_back({axis.extent, axis.stride, stride});
    stride *= axis.extent;
  }
  std::iter_swap(sides.begin() + 1, std::ranges::min_element(sides.begin() + 1, sides.end(), {}, &Side::from_stride));
  const bool first_is_short = sides[0].extent < std::min(kSide / 4, sides[1].extent);
  const Side inner = sides[first_is_short ? 1 : 0];
  const Side outer = sides[first_is_short ? 0 : 1];
  Layout sources{items.starts.offset, {}};
  Layout outputs;
  for (const Side& side : std::span(sides).subspan(2)) {
    sources.axes.push_back({side.extent, side.from_stride});
    outputs.axes.push_back({side.extent, side.to_stride});
  }
  for (u64 plane = 0; plane < sources.count(); ++plane) {
    const u8* source = from + sources.index_of(plane);
    u8* output = to + outputs.index_of(plane);
    for (u64 y0 = 0; y0 < outer.extent; y0 += kSide) {
      for (u64 x0 = 0; x0 < inner.extent; x0 += kSide) {
        for (u64 y = y0; y < std::min(y0 + kSide, outer.extent); ++y) {
          for (u64 x = x0; x < std::min(x0 + kSide, inner.extent); ++x) {
            std::memcpy(output + y * outer.to_stride + x * inner.to_stride,
                        source + y * outer.from_stride + x * inner.from_stride, size);
          }
        }
      }
    }
  }
}

void gather(const Values& values, const Layout& layout, void* out) {
  bool (*transpose)(const void*, const Layout&, void*) = nullptr;
  visit_bits(values.type, [&]<class Bits>(Bits) { transpose = try_transposing<Bits>; });
  if (transpose(values.data, layout, out)) return;

  const Items items = items_of(layout, info(values.type).block_bytes);
  auto* move = move_items<0>;
  if (items.size == 1) move = move_items<1>;
  if (items.size == 2) move = move_items<2>;
  if (items.size == 4) move = move_items<4>;
  if (items.size == 8) move = move_items<8>;
  if (items.size == 16) move = move_items<16>;
  move(offset_by(values.data, 0), items, offset_by(out, 0));
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(gather);

void gather(const Values& values, const Layout& layout, void* out) {
  HWY_DYNAMIC_DISPATCH(gather)(values, layout, out);
}

}  // namespace gguf64::cpu
#endif
