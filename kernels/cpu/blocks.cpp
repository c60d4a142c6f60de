// Block types to F32, and the search for their faults.
#include <cmath>
#include <cstring>

#include "kernels/cpu/exact.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"
#include "kernels/formats/codebooks.hpp"
#include "kernels/formats/levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/blocks.cpp"
#include <hwy/foreach_target.h>  // Must come first.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vectors.inl"

#include "kernels/cpu/strips.inl"

using StripFloats = hn::CappedTag<float, kStripValues>;

/// Whether a row's own scale is sure to leave its values finite: none is 2^15 times that.
HWY_INLINE bool is_tame_row(RowFields row, float factor) {
  return magnitude_bits(row.scale * 0x1p15F * factor) < kInfinityBits;
}

/// No finite value of a block whose scales are halves reaches 2^32, so a smaller factor cannot make one infinite.
constexpr float kHarmlessFactor = 0x1p96F;

/// Whether a block is sure to hold only finite values. Except in NVFP4, the strips' scales all derive from the same
/// fields, so under a harmless factor the first strip speaks for all.
template <Type T>
HWY_INLINE bool is_tame_block(Block block, float factor) {
  constexpr u32 kStep = T == Type::NVFP4 ? kStripValues : kBlockValues<T>;
  bool tame = true;
  for (u32 v = 0; v < kBlockValues<T>; v += kStep) tame &= is_tame<Type::F32>(decode(Tag<T>{}, block, v), factor);
  return tame;
}

/// Applies the factor, and gives NaN its one form.
void finish_values(float* values, u64 count, float factor) {
  const StripFloats d;
  const auto nan = hn::Set(d, std::bit_cast<float>(kQuietNanBits));
  for (u64 i = 0; i < count; i += hn::Lanes(d)) {
    const auto value = hn::Mul(hn::LoadU(d, values + i), hn::Set(d, factor));
    hn::StoreU(hn::IfThenElse(hn::Eq(value, value), value, nan), d, values + i);
  }
}

template <Type T>
HWY_NOINLINE void decode_stretch(const u8* HWY_RESTRICT data, RowFields row, u64 count, float factor,
                                 float* HWY_RESTRICT out) {
  const bool all_unusual = factor != 1 || !is_tame_row(row, 1);
  const u32 least_unusual = all_unusual ? 0 : kInfinityBits;
  for (const float* end = out + count; out != end; out += kBlockValues<T>, data += kWideBlockBytes<T>) {
    GGUF64_UNROLL
    for (u32 v = 0; v < kBlockValues<T>; v += kStripValues) {
      for_each_vector(decode(Tag<T>{}, row.block_at(data), v),
                      [&](u64 i, auto floats) HWY_ATTR { hn::StoreU(floats, StripFloats{}, out + v + i); });
    }
    // Every value of a strip is NaN or infinite if its scale or offset is, and then so are those of the first strip.
    if (HWY_UNLIKELY(magnitude_bits(out[0]) >= least_unusual)) finish_values(out, kBlockValues<T>, factor);
  }
}

template <Type T>
void decode_all(const Values& blocks, float* out) {
  for_each_stretch<T>(blocks, [&](const Stretch& stretch) {
    decode_stretch<T>(stretch.data, stretch.row, stretch.count, blocks.factor, out + stretch.first);
  });
}

template <Type T>
HWY_NOINLINE Tally find_in_block(const u8* data, RowFields row, float factor) {
  std::array<float, kBlockValues<T>> values;
  decode_stretch<T>(data, row, values.size(), factor, values.data());
  Tally tally;
  for (u32 v = 0; v < values.size(); v += kStripValues) {
    const bool nan_scale = decode(Tag<T>{}, row.block_at(data), v).nan_scale;
    tally.add(nan_scale ? Tally{kStripValues, 0} : exact::find_non_finite({Type::F32, &values[v], kStripValues}), v);
  }
  return tally;
}

template <Type T>
Tally find_in_blocks(const Values& blocks) {
  constexpr bool kScaledByRow = kRowScaleBytes<T> > 0;
  const float bound = std::abs(blocks.factor) < kHarmlessFactor ? blocks.factor : INFINITY;  // Then none is tame.
  Tally tally;
  for_each_stretch<T>(blocks, [&](const Stretch& stretch) HWY_ATTR {
    if (kScaledByRow && is_tame_row(stretch.row, blocks.factor)) return;
    const u8* data = stretch.data;
    for (u64 done = 0; done < stretch.count; done += kBlockValues<T>, data += kWideBlockBytes<T>) {
      hwy::Prefetch(data + 2 * kKiB);
      if (!kScaledByRow && HWY_LIKELY(is_tame_block<T>(stretch.row.block_at(data), bound))) continue;
      tally.add(find_in_block<T>(data, stretch.row, blocks.factor), stretch.first + done);
    }
  });
  return tally;
}

void decode_blocks(const Values& blocks, float* out) {
  void (*kernel)(const Values&, float*) = nullptr;
  visit_type<is_block>(blocks.type, [&]<Type T>(Tag<T>) { kernel = decode_all<T>; });
  kernel(blocks, out);
}

Tally find_non_finite_in_blocks(const Values& blocks) {
  Tally (*kernel)(const Values&) = nullptr;
  visit_type<is_block>(blocks.type, [&]<Type T>(Tag<T>) { kernel = find_in_blocks<T>; });
  return kernel(blocks);
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(decode_blocks);
HWY_EXPORT(find_non_finite_in_blocks);

void decode_blocks(const Values& blocks, float* out) { HWY_DYNAMIC_DISPATCH(decode_blocks)(blocks, out); }
Tally find_non_finite_in_blocks(const Values& blocks) {
  return HWY_DYNAMIC_DISPATCH(find_non_finite_in_blocks)(blocks);
}

}  // namespace gguf64::cpu
#endif
