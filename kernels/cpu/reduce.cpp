// Reductions of float32 values. A tile that turns out to hold a NaN or an infinity is left to the exact ones.
#include <algorithm>

#include "kernels/cpu/exact.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Doubles = hn::ScalableTag<double>;
using DecodedTile = std::array<float, kTileValues>;

/// A multiple of what any loop here takes at a time.
constexpr u64 kStep = 32;

HWY_INLINE hn::Vec<Doubles> load_doubles(const float* from) {
  return hn::PromoteTo(Doubles{}, hn::LoadU(hn::Rebind<float, Doubles>{}, from));
}

HWY_INLINE double total(hn::Vec<Doubles> lanes) { return hn::GetLane(hn::SumOfLanes(Doubles{}, lanes)); }

/// Maps a float's bits to an integer of the same order, with −0 below +0, and back.
HWY_INLINE hn::Vec<Ints> flip_negatives(hn::Vec<Ints> bits) {
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(Ints{}, kMagnitudeBits)));
}

HWY_INLINE float first_unflipped(hn::Vec<Ints> ordered) {
  return hn::GetLane(hn::BitCast(Floats{}, flip_negatives(ordered)));
}

Summary summarize_tile(const float* values, u64 count) {
  auto low = hn::Set(Ints{}, std::numeric_limits<i32>::max());
  auto high = hn::Set(Ints{}, std::numeric_limits<i32>::min());
  u64 zeros = 0;
  for (u64 i = 0; i < count; i += hn::Lanes(Floats{})) {
    const auto vector = hn::LoadU(Floats{}, values + i);
    const auto ordered = flip_negatives(hn::BitCast(Ints{}, vector));
    low = hn::Min(low, ordered);
    high = hn::Max(high, ordered);
    zeros += hn::CountTrue(Floats{}, hn::Eq(vector, hn::Zero(Floats{})));
  }
  // Two of each sum, to hide the latency of an addition.
  auto sum0 = hn::Zero(Doubles{});
  auto sum1 = sum0;
  auto squares0 = sum0;
  auto squares1 = sum0;
  for (u64 i = 0; i < count; i += 2 * hn::Lanes(Doubles{})) {
    const auto x0 = load_doubles(values + i);
    const auto x1 = load_doubles(values + i + hn::Lanes(Doubles{}));
    sum0 = hn::Add(sum0, x0);
    sum1 = hn::Add(sum1, x1);
    squares0 = hn::MulAdd(x0, x0, squares0);
    squares1 = hn::MulAdd(x1, x1, squares1);
  }
  const double squares = total(hn::Add(squares0, squares1));
  if (!std::isfinite(squares)) return exact::summarize({Type::F32, values, count});
  return {.count = count,
          .zeros = zeros,
          .min = first_unflipped(hn::MinOfLanes(Ints{}, low)),
          .max = first_unflipped(hn::MaxOfLanes(Ints{}, high)),
          .sum = total(hn::Add(sum0, sum1)),
          .squares = squares};
}

Summary summarize(const Values& values) {
  Summary summary;
  HWY_ALIGN DecodedTile tile;
  for (u64 first = 0; first < values.count; first += kTileValues) {
    const Values part = values.part(first, std::min(kTileValues, values.count - first));
    if (!part.stored_as(Type::F32)) decode(part, Type::F32, tile.data());
    const float* floats = part.stored_as(Type::F32) ? static_cast<const float*>(part.data) : tile.data();
    summary.add(part.count % kStep == 0 ? summarize_tile(floats, part.count)
                                        : exact::summarize({Type::F32, floats, part.count}));
  }
  return summary;
}

/// Whether the stored values are sure to be finite, before any factor.
bool has_finite_bits(const Values& floats) {
  // Adding one to a field of all ones carries into the sign, of each value that a word holds. The field is the
  // exponent, or for F8_E4M3 the whole magnitude.
  struct Masks {
    u32 fields;
    u32 signs;
  };
  Masks masks{kInfinityBits, 0x80000000};
  if (floats.type == Type::F16) masks = {0x7C007C00, 0x80008000};
  if (floats.type == Type::BF16) masks = {0x7F807F80, 0x80008000};
  if (floats.type == Type::F8_E4M3) masks = {0x7F7F7F7F, 0x80808080};
  const u32 ones = masks.signs - masks.fields;
  const u64 words = floats.bytes() / sizeof(u32);
  u32 carries = 0;
  for (u64 i = 0; i < words; ++i) carries |= (load_value<u32>(floats.data, i) & masks.fields) + ones;
  return (carries & masks.signs) == 0 && words * sizeof(u32) == floats.bytes();
}

Tally find_non_finite_in_floats(const Values& floats) {
  const bool may_grow = !(std::abs(floats.factor) <= 1);
  Tally tally;
  HWY_ALIGN DecodedTile tile;
  for (u64 first = 0; first < floats.count; first += kTileValues) {
    const Values part = floats.part(first, std::min(kTileValues, floats.count - first));
    if (!may_grow && has_finite_bits(part)) continue;
    decode(part, Type::F32, tile.data());
    const Values decoded{Type::F32, tile.data(), part.count};
    if (!has_finite_bits(decoded)) tally.add(exact::find_non_finite(decoded), first);
  }
  return tally;
}

Difference compare_tile(const float* a, const float* b, u64 count) {
  auto largest = hn::Zero(Doubles{});
  auto error_squares = largest;
  auto a_squares = largest;
  auto b_squares = largest;
  auto products = largest;
  u64 equal = 0;
  for (u64 i = 0; i < count; i += hn::Lanes(Doubles{})) {
    const auto x = load_doubles(a + i);
    const auto y = load_doubles(b + i);
    const auto error = hn::Sub(x, y);
    largest = hn::Max(largest, hn::Abs(error));
    error_squares = hn::MulAdd(error, error, error_squares);
    a_squares = hn::MulAdd(x, x, a_squares);
    b_squares = hn::MulAdd(y, y, b_squares);
    products = hn::MulAdd(x, y, products);
    equal += hn::CountTrue(Doubles{}, hn::Eq(x, y));
  }
  if (!std::isfinite(total(error_squares))) return exact::compare({Type::F32, a, count}, {Type::F32, b, count});
  const u64 first = equal == count ? kMaxSize : narrow<u64>(std::mismatch(a, a + count, b).first - a);
  return {.unequal = {count - equal, first},
          .pairs = count,
          .max_abs = hn::GetLane(hn::MaxOfLanes(Doubles{}, largest)),
          .error_squares = total(error_squares),
          .a_squares = total(a_squares),
          .b_squares = total(b_squares),
          .products = total(products)};
}

Difference compare(const Values& a, const Values& b) {
  Difference difference;
  for (u64 first = 0; first < a.count; first += kTileValues) {
    const u64 count = std::min(kTileValues, a.count - first);
    difference.add(count % kStep == 0 ? compare_tile(static_cast<const float*>(a.data) + first,
                                                     static_cast<const float*>(b.data) + first, count)
                                      : exact::compare(a.part(first, count), b.part(first, count)),
                   first);
  }
  return difference;
}

void count_bins(const Values& floats, Histogram& histogram) {
  // Neighbours often share a bin, and would wait for each other at one counter.
  constexpr u32 kCopies = 4;
  constexpr u32 kNotFinite = Histogram::kBins;
  std::array<std::array<u64, kNotFinite + 1>, kCopies> counts{};
  std::array<u32, kTileValues> bins;
  const auto low = static_cast<float>(histogram.low);
  const auto high = static_cast<float>(histogram.high);
  for (u64 first = 0; first < floats.count; first += kTileValues) {
    const float* values = static_cast<const float*>(floats.data) + first;
    const u64 count = std::min(kTileValues, floats.count - first);
    for (u64 i = 0; i < count; ++i) bins[i] = bin_of(values[i], low, high);
    for (u64 i = 0; i < count; ++i) bins[i] = magnitude_bits(values[i]) < kInfinityBits ? bins[i] : kNotFinite;
    std::fill(bins.data() + count, bins.data() + round_up(count, kCopies), kNotFinite);
    for (u64 i = 0; i < count; i += kCopies) {
      for (u32 copy = 0; copy < kCopies; ++copy) ++counts[copy][bins[i + copy]];
    }
  }
  for (const auto& copy : counts) std::ranges::transform(histogram.counts, copy, histogram.counts.begin(), std::plus{});
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(summarize);
HWY_EXPORT(find_non_finite_in_floats);
HWY_EXPORT(compare);
HWY_EXPORT(count_bins);

Summary summarize(const Values& values) { return HWY_DYNAMIC_DISPATCH(summarize)(values); }

Tally find_non_finite_in_floats(const Values& floats) {
  return HWY_DYNAMIC_DISPATCH(find_non_finite_in_floats)(floats);
}

Difference compare(const Values& a, const Values& b) { return HWY_DYNAMIC_DISPATCH(compare)(a, b); }

void count_bins(const Values& floats, Histogram& histogram) { HWY_DYNAMIC_DISPATCH(count_bins)(floats, histogram); }

}  // namespace gguf64::cpu
#endif
