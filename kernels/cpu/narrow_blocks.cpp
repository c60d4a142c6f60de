// Block types straight to F16 and BF16, for the usual values: those that stay finite.
#include <cmath>
#include <cstring>

#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"
#include "kernels/formats/codebooks.hpp"
#include "kernels/formats/levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/narrow_blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

bool try_narrow_blocks(const Values& /*blocks*/, Type /*to*/, void* /*out*/) { return false; }

#else

#include "kernels/cpu/vectors.inl"

#include "kernels/cpu/strips.inl"

using Shorts = hn::ScalableTag<u16>;

/// The least magnitude that may be wrong. BF16's largest counts, since it is seen before it is rounded.
template <Type To>
constexpr u16 kLeastUnusual = To == Type::F16 ? 0x7C00 : 0x7F7F;

/// Keeps the greatest magnitude that it is shown.
struct Greatest {
  hn::Vec<Shorts> lanes;

  HWY_INLINE void see(hn::Vec<Shorts> bits) { lanes = hn::Max(lanes, hn::And(bits, hn::Set(Shorts{}, 0x7FFF))); }
  [[nodiscard]] bool is_below(u16 bits) const { return hn::AllTrue(Shorts{}, hn::Lt(lanes, hn::Set(Shorts{}, bits))); }
};

/// Two strips at a time, because one does not fill the widest vector with 16-bit results.
using Strips = std::array<Strip<Block>, 2>;

/// Calls `take(i, lower, upper)` for each two vectors of the strips' values.
template <class Take>
HWY_INLINE void for_each_two_vectors(const Strips& strips, Take take) {
  hn::Vec<hn::CappedTag<float, kStripValues> > lower{};
  GGUF64_UNROLL
  for (u64 strip = 0; strip < strips.size(); ++strip) {
    for_each_vector(strips[strip], [&](u64 in_strip, auto floats) HWY_ATTR {
      const u64 i = strip * kStripValues + in_strip;
      if (i / kLanes % 2 == 1) take(i - kLanes, lower, floats);
      lower = floats;
    });
  }
}

HWY_INLINE void store_strips(Tag<Type::F16> /*to*/, const Strips& strips, u16* HWY_RESTRICT out, Greatest& greatest) {
  const auto narrowed = [](auto floats) HWY_ATTR {
    return hn::BitCast(hn::Half<Shorts>{}, hn::DemoteTo(hn::Rebind<hwy::float16_t, hn::Half<Shorts> >{}, floats));
  };
  for_each_two_vectors(strips, [&](u64 i, auto lower, auto upper) HWY_ATTR {
    const auto halves = hn::Combine(Shorts{}, narrowed(upper), narrowed(lower));
    greatest.see(halves);
    hn::StoreU(halves, Shorts{}, out + i);
  });
}

#if HWY_TARGET <= HWY_AVX3

HWY_INLINE void store_strips(Tag<Type::BF16> /*to*/, const Strips& strips, u16* HWY_RESTRICT out, Greatest& greatest) {
  const Shorts d;
  for_each_two_vectors(strips, [&](u64 i, auto lower, auto upper) HWY_ATTR {
    const auto kept = hn::ConcatOdd(d, hn::BitCast(d, upper), hn::BitCast(d, lower));
    const auto dropped = hn::ConcatEven(d, hn::BitCast(d, upper), hn::BitCast(d, lower));
    greatest.see(kept);
    const auto one = hn::Set(d, 1);
    const auto rounds_up = hn::Gt(hn::OrAnd(dropped, kept, one), hn::Set(d, 0x8000));  // A tie does if `kept` is odd.
    hn::StoreU(hn::IfThenElse(rounds_up, hn::Add(kept, one), kept), d, out + i);
  });
}

#else

/// With the even values in one vector and the odd ones in another, blends part their halves, and all round at once.
HWY_INLINE void store_as_bf16(const Strip<Block>& strip, u16* HWY_RESTRICT out, Greatest& greatest) {
  const Shorts d;
  const hn::RebindToSigned<Shorts> d16;
  const hn::Repartition<i32, Shorts> d32;
  const hn::Repartition<float, Shorts> df;
  const auto value_bits = [&](auto codes) HWY_ATTR {
    return hn::BitCast(d32, hn::MulAdd(hn::ConvertTo(df, codes), hn::Set(df, strip.scale), hn::Set(df, strip.offset)));
  };
  const auto codes = same_bits<std::array<i8, kStripValues> >(strip.codes);
  GGUF64_UNROLL
  for (u64 i = 0; i < kStripValues; i += hn::MaxLanes(d)) {
    const auto pairs = hn::BitCast(d32, hn::PromoteTo(d16, hn::LoadU(hn::Rebind<i8, Shorts>{}, &codes[i])));
    const auto evens = value_bits(hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)));
    const auto odds = value_bits(hn::ShiftRight<16>(pairs));
    const auto kept = hn::OddEven(hn::BitCast(d, odds), hn::BitCast(d, hn::ShiftRight<16>(evens)));
    const auto dropped = hn::OddEven(hn::BitCast(d, hn::ShiftLeft<16>(odds)), hn::BitCast(d, evens));
    greatest.see(kept);
    // An average keeps the carry of dropped + 0x7FFF + (kept & 1) in its top bit.
    const auto nudge = hn::Or(hn::And(kept, hn::Set(d, 1)), hn::Set(d, 0x7FFE));
    hn::StoreU(hn::Add(kept, hn::ShiftRight<15>(hn::AverageRound(dropped, nudge))), d, out + i);
  }
}

HWY_INLINE void store_strips(Tag<Type::BF16> /*to*/, const Strips& strips, u16* HWY_RESTRICT out, Greatest& greatest) {
  store_as_bf16(strips[0], out, greatest);
  store_as_bf16(strips[1], out + kStripValues, greatest);
}

#endif

template <Type T, Type To>
HWY_NOINLINE bool narrow_stretch(const u8* HWY_RESTRICT data, RowFields row, u64 count, u16* HWY_RESTRICT out) {
  static_assert(kBlockValues<T> % (2 * kStripValues) == 0);
  Greatest greatest{hn::Zero(Shorts{})};
  for (u64 done = 0; done < count; done += kBlockValues<T>, data += kWideBlockBytes<T>) {
    GGUF64_UNROLL
    for (u32 v = 0; v < kBlockValues<T>; v += 2 * kStripValues) {
      const Block block = row.block_at(data);
      const Strips strips{decode(Tag<T>{}, block, v), decode(Tag<T>{}, block, v + kStripValues)};
      store_strips(Tag<To>{}, strips, out + done + v, greatest);
    }
  }
  return greatest.is_below(kLeastUnusual<To>);
}

template <Type T, Type To>
bool narrow_all(const Values& blocks, u16* out) {
  bool usual = true;
  for_each_stretch<T>(blocks, [&](const Stretch& stretch) {
    usual &= narrow_stretch<T, To>(stretch.data, stretch.row, stretch.count, out + stretch.first);
  });
  return usual;
}

bool try_narrow_blocks(const Values& blocks, Type to, void* out) {
  bool (*kernel)(const Values&, u16*) = nullptr;
  visit_type<is_block>(blocks.type, [&]<Type T>(Tag<T>) {
    kernel = to == Type::F16 ? narrow_all<T, Type::F16> : narrow_all<T, Type::BF16>;
  });
  return blocks.factor == 1 && kernel(blocks, static_cast<u16*>(out));
}

#endif

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(try_narrow_blocks);

bool try_narrow_blocks(const Values& blocks, Type to, void* out) {
  return HWY_DYNAMIC_DISPATCH(try_narrow_blocks)(blocks, to, out);
}

}  // namespace gguf64::cpu
#endif
