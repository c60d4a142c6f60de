// Conversions between the float types.
#include <algorithm>

#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/floats.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vectors.inl"

using Floats = hn::ScalableTag<float>;
using Words = hn::Rebind<u32, Floats>;
using Shorts = hn::Rebind<u16, Floats>;
using Halves = hn::Rebind<hwy::float16_t, Floats>;

/// e4m3_to_float(), by vectors.
HWY_INLINE hn::Vec<Floats> load_e4m3(const u8* from) {
  const auto bytes = hn::LoadU(hn::Rebind<i8, Floats>{}, reinterpret_cast<const i8*>(from));
  const auto extended = hn::BitCast(Shorts{}, hn::PromoteTo(hn::RebindToSigned<Shorts>{}, bytes));
  const auto halves = hn::And(hn::ShiftLeft<7>(extended), hn::Set(Shorts{}, 0xBF80));
  // Adding one to a magnitude of all ones carries into the top bit of the half's exponent, which makes that a NaN.
  const auto carries = hn::And(hn::Add(halves, hn::Set(Shorts{}, 0x0080)), hn::Set(Shorts{}, 0x4000));
  const auto small = hn::PromoteTo(Floats{}, hn::BitCast(Halves{}, hn::Or(halves, carries)));
  return hn::Mul(small, hn::Set(Floats{}, kE4m3PerHalf));
}

template <Type From>
HWY_INLINE hn::Vec<Floats> load_floats(const FloatBits<From>* from) {
  if constexpr (From == Type::F32) {
    return hn::BitCast(Floats{}, hn::LoadU(Words{}, from));
  } else if constexpr (From == Type::F8_E4M3) {
    return load_e4m3(from);
  } else if constexpr (From == Type::F16) {
    return hn::PromoteTo(Floats{}, hn::LoadU(Halves{}, reinterpret_cast<const hwy::float16_t*>(from)));
  } else {
    return hn::BitCast(Floats{}, hn::ShiftLeft<16>(hn::PromoteTo(Words{}, hn::LoadU(Shorts{}, from))));
  }
}

/// Right for values that stay finite.
template <Type To>
HWY_INLINE void store_floats(hn::Vec<Floats> values, FloatBits<To>* to) {
  const auto bits = hn::BitCast(Words{}, values);
  if constexpr (To == Type::F32) {
    hn::StoreU(bits, Words{}, to);
  } else if constexpr (To == Type::F16) {
    hn::StoreU(hn::DemoteTo(Halves{}, values), Halves{}, reinterpret_cast<hwy::float16_t*>(to));
  } else {
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Words{}, 1));
    const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, hn::Set(Words{}, 0x7FFF)), odd));
    hn::StoreU(hn::DemoteTo(Shorts{}, hn::BitCast(hn::Rebind<i32, Floats>{}, rounded)), Shorts{}, to);
  }
}

/// Converts by vectors, and again value by value if any turned out to be unusual.
template <Type From, Type To, bool Scaled>
bool convert_tile(const Values& values, void* out) {
  const u64 count = values.count;
  const float factor = values.factor;
  const auto* from = static_cast<const FloatBits<From>*>(values.data);
  auto* to = static_cast<FloatBits<To>*>(out);
  u64 done = 0;
  if constexpr (kVectorHalves) {
    auto largest = hn::Zero(Words{});
    for (; done + hn::Lanes(Floats{}) <= count; done += hn::Lanes(Floats{})) {
      auto vector = load_floats<From>(from + done);
      if constexpr (Scaled) vector = hn::Mul(vector, hn::Set(Floats{}, factor));
      largest = hn::Max(largest, hn::BitCast(Words{}, hn::Abs(vector)));
      store_floats<To>(vector, to + done);
    }
    if (hn::GetLane(hn::MaxOfLanes(Words{}, largest)) >= kOverflowBits<To>) done = 0;
  }
  bool lost = false;
  for (; done < count; ++done) {
    to[done] = round_to<To>(widen<From>(load_value<FloatBits<From>>(from, done)) * factor, lost);
  }
  return lost;
}

constexpr bool is_plain_float(Type type) { return has_f32_values(type) && !is_block(type); }

bool decode(const Values& values, Type to, void* out) {
  const bool blocks = is_block(values.type);
  if (blocks && to == Type::F32) {
    decode_blocks(values, static_cast<float*>(out));
    return false;
  }
  const bool scaled = !blocks && values.factor != 1;  // Decoding blocks applies their factor.
  bool (*convert)(const Values&, void*) = nullptr;
  visit_type<is_plain_float>(blocks ? Type::F32 : values.type, [&]<Type From>(Tag<From>) {
    visit_type<is_float>(
        to, [&]<Type To>(Tag<To>) { convert = scaled ? convert_tile<From, To, true> : convert_tile<From, To, false>; });
  });
  const u64 in_step = bytes_of(values.type, kTileValues);
  const u64 out_step = bytes_of(to, kTileValues);
  HWY_ALIGN std::array<float, kTileValues> tile;
  bool lost = false;
  Values part = values;
  for (u64 first = 0; first < values.count; first += kTileValues) {
    part.count = std::min(kTileValues, values.count - first);
    if (blocks) decode_blocks(part, tile.data());
    lost |= convert(blocks ? Values{Type::F32, tile.data(), part.count} : part, out);
    part.data = offset_by(part.data, in_step);
    out = offset_by(out, out_step);
  }
  return lost;
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(decode);

bool decode(const Values& values, Type to, void* out) { return HWY_DYNAMIC_DISPATCH(decode)(values, to, out); }

}  // namespace gguf64::cpu
#endif
