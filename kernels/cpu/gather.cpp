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

/// Tiles keep the pages in use within the TLB. A square at an edge steps back to overlap its neighbour.
template <class T>
void transpose_plane(const T* from, const Transposition& plan, T* to) {
  constexpr u64 kTile = 128;
  const u64 across = plan.across.extent;
  for (u64 y0 = 0; y0 < plan.along; y0 += kTile) {
    for (u64 x0 = 0; x0 < across; x0 += kTile) {
      for (u64 y1 = y0; y1 < std::min(y0 + kTile, plan.along); y1 += kSquare<T>) {
        for (u64 x1 = x0; x1 < std::min(x0 + kTile, across); x1 += kSquare<T>) {
          const u64 x = std::min(x1, across - kSquare<T>);
          const u64 y = std::min(y1, plan.along - kSquare<T>);
          transpose_square(from + x * plan.across.stride + y, plan.across.stride, to + y * plan.along_out_stride + x,
                           plan.along_out_stride);
        }
      }
    }
  }
}

template <class T>
void gather_values(const void* values, const Layout& layout, void* out) {
  const T* from = static_cast<const T*>(values);
  T* to = static_cast<T*>(out);
  if (const auto plan = Transposition::of(layout, kSquare<T>)) {
    for (u64 plane = 0; plane < plan->sources.count(); ++plane) {
      transpose_plane(from + plan->sources.index_of(plane), *plan, to + plan->outputs.index_of(plane));
    }
    return;
  }
  const Axis row = layout.axes[0];
  Layout{layout.offset, {layout.axes.begin() + 1, layout.axes.end()}}.for_each([&](u64 start) {
    if (row.stride == 1) {
      std::memcpy(to, from + start, row.extent * sizeof(T));
    } else {
      for (u64 i = 0; i < row.extent; ++i) std::memcpy(to + i, from + start + i * row.stride, sizeof(T));
    }
    to += row.extent;
  });
}

void gather(const Values& values, const Layout& layout, void* out) {
  void (*kernel)(const void*, const Layout&, void*) = nullptr;
  visit_bits(values.type, [&]<class Bits>(Bits) { kernel = gather_values<Bits>; });
  kernel(values.data, layout, out);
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
