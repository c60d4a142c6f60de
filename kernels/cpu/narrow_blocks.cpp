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

#include "kernels/cpu/runs.inl"

using Shorts = hn::ScalableTag<u16>;

/// The least magnitude that may be wrong. BF16's largest counts, since it is seen before it is rounded.
template <Type To>
constexpr u16 kLeastUnusual = To == Type::F16 ? 0x7C00 : 0x7F7F;

/// Keeps the greatest magnitude that it is shown.
struct Greatest {
  hn::Vec<Shorts> lanes;

  HWY_INLINE void see(hn::Vec<Shorts> bits, hn::Vec<Shorts> magnitude = hn::Set(Shorts{}, 0x7FFF)) {
    lanes = hn::Max(lanes, hn::And(bits, magnitude));
  }
  [[nodiscard]] bool is_below(u16 bits) const { return hn::AllTrue(Shorts{}, hn::Lt(lanes, hn::Set(Shorts{}, bits))); }
};

HWY_INLINE void store_run(Tag<Type::F16> /*to*/, const Run<Block>& run, u16* HWY_RESTRICT out, Greatest& /*greatest*/) {
  const hn::Rebind<hwy::float16_t, hn::CappedTag<float, kRunValues> > d;
  for_each_vector(run, [&](u64 i, auto floats) HWY_ATTR {
    hn::StoreU(hn::DemoteTo(d, floats), d, reinterpret_cast<hwy::float16_t*>(out + i));
  });
}

#if HWY_TARGET <= HWY_AVX3

/// One vector holds the whole run.
HWY_INLINE void store_run(Tag<Type::BF16> /*to*/, const Run<Block>& run, u16* HWY_RESTRICT out, Greatest& greatest) {
  const Shorts d;
  const hn::Repartition<u32, Shorts> d32;
  for_each_vector(run, [&](u64 /*i*/, auto floats) HWY_ATTR {
    const auto bits = hn::BitCast(d32, floats);
    greatest.see(hn::BitCast(d, bits), hn::BitCast(d, hn::Set(d32, 0x7FFF0000)));
    const auto is_odd = hn::TestBit(bits, hn::Set(d32, 0x10000));
    const auto nudge = hn::IfThenElse(is_odd, hn::Set(d32, 0x8000), hn::Set(d32, 0x7FFF));
    const auto rounded = hn::BitCast(d, hn::Add(bits, nudge));
    hn::StoreU(hn::LowerHalf(hn::ConcatOdd(d, rounded, rounded)), hn::Half<Shorts>{}, out);
  });
}

#else

/// With the even values in one vector and the odd ones in another, blends part their halves, and all round at once.
HWY_INLINE void store_run(Tag<Type::BF16> /*to*/, const Run<Block>& run, u16* HWY_RESTRICT out, Greatest& greatest) {
  const Shorts d;
  const hn::RebindToSigned<Shorts> d16;
  const hn::Repartition<i32, Shorts> d32;
  const hn::Repartition<float, Shorts> df;
  const auto value_bits = [&](auto codes) HWY_ATTR {
    return hn::BitCast(d32, hn::MulAdd(hn::ConvertTo(df, codes), hn::Set(df, run.scale), hn::Set(df, run.offset)));
  };
  const auto codes = same_bits<std::array<i8, kRunValues> >(run.codes);
  GGUF64_UNROLL
  for (u64 i = 0; i < kRunValues; i += hn::MaxLanes(d)) {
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

#endif

template <Type T, Type To>
HWY_NOINLINE bool narrow_stretch(const u8* HWY_RESTRICT data, RowFields row, u64 count, u16* HWY_RESTRICT out) {
  Greatest greatest{hn::Zero(Shorts{})};
  for (u64 done = 0; done < count; done += kBlockValues<T>, data += kWideBlockBytes<T>) {
    GGUF64_UNROLL
    for (u32 v = 0; v < kBlockValues<T>; v += kRunValues) {
      store_run(Tag<To>{}, decode(Tag<T>{}, row.block_at(data), v), out + done + v, greatest);
    }
  }
  if constexpr (To == Type::F16) {
    for (u64 i = 0; i < count; i += hn::Lanes(Shorts{})) greatest.see(hn::LoadU(Shorts{}, out + i));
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
