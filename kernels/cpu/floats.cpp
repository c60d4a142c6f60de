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

template <Type From>
HWY_INLINE hn::Vec<Floats> load_floats(const FloatBits<From>* from) {
  if constexpr (From == Type::F32) {
    return hn::BitCast(Floats{}, hn::LoadU(Words{}, from));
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

/// Says how many values it has converted: all but a remainder, or none if any turned out to be unusual.
template <Type From, Type To, bool Scaled>
u64 convert_vectors(const FloatBits<From>* from, u64 count, float factor, FloatBits<To>* to) {
  auto largest = hn::Zero(Words{});
  u64 done = 0;
  for (; done + hn::Lanes(Floats{}) <= count; done += hn::Lanes(Floats{})) {
    auto vector = load_floats<From>(from + done);
    if constexpr (Scaled) vector = hn::Mul(vector, hn::Set(Floats{}, factor));
    largest = hn::Max(largest, hn::BitCast(Words{}, hn::Abs(vector)));
    store_floats<To>(vector, to + done);
  }
  return hn::GetLane(hn::MaxOfLanes(Words{}, largest)) >= kOverflowBits<To> ? 0 : done;
}

/// The halves that e4m3_to_float() goes through, of as many bytes as fill vectors. Says how many that is.
[[maybe_unused]] u64 e4m3_to_halves(const u8* from, u64 count, u16* halves) {
  const hn::ScalableTag<u16> d;
  const hn::RebindToSigned<decltype(d)> d_signed;
  const hn::Rebind<i8, decltype(d)> d_bytes;
  u64 done = 0;
  for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d)) {
    const auto extended = hn::PromoteTo(d_signed, hn::LoadU(d_bytes, reinterpret_cast<const i8*>(from + done)));
    const auto fields = hn::And(hn::ShiftLeft<7>(hn::BitCast(d, extended)), hn::Set(d, 0xBF80));
    // Adding one to a magnitude of all ones carries into the top bit of the exponent, which makes the half a NaN.
    const auto carries = hn::And(hn::Add(fields, hn::Set(d, 0x0080)), hn::Set(d, 0x4000));
    hn::StoreU(hn::Or(fields, carries), d, halves + done);
  }
  return done;
}

/// Converts by vectors, and value by value whatever those leave.
template <Type From, Type To>
bool convert_tile(const void* values, u64 count, float factor, void* out) {
  const auto* from = static_cast<const FloatBits<From>*>(values);
  auto* to = static_cast<FloatBits<To>*>(out);
  u64 done = 0;
  if constexpr (kVectorHalves && From == Type::F8_E4M3) {
    HWY_ALIGN std::array<u16, kTileValues> halves;
    const u64 made = e4m3_to_halves(from, count, halves.data());
    done = convert_vectors<Type::F16, To, true>(halves.data(), made, kE4m3PerHalf * factor, to);
  } else if constexpr (kVectorHalves) {
    done = factor == 1 ? convert_vectors<From, To, false>(from, count, factor, to)
                       : convert_vectors<From, To, true>(from, count, factor, to);
  }
  bool lost = false;
  for (; done < count; ++done) {
    to[done] = round_to<To>(widen<From>(load_value<FloatBits<From>>(from, done)) * factor, lost);
  }
  return lost;
}

constexpr bool is_plain_float(Type type) { return has_f32_values(type) && !is_block(type); }

bool convert_floats(const Values& floats, Type to, void* out) {
  bool (*convert)(const void*, u64, float, void*) = nullptr;
  visit_type<is_plain_float>(floats.type, [&]<Type From>(Tag<From>) {
    visit_type<is_float>(to, [&]<Type To>(Tag<To>) { convert = convert_tile<From, To>; });
  });
  const u64 in_width = info(floats.type).block_bytes;
  const u64 out_width = info(to).block_bytes;
  bool lost = false;
  for (u64 first = 0; first < floats.count; first += kTileValues) {
    const u64 count = std::min(kTileValues, floats.count - first);
    lost |= convert(offset_by(floats.data, first * in_width), count, floats.factor, offset_by(out, first * out_width));
  }
  return lost;
}

bool narrow_through_floats(const Values& blocks, Type to, u16* out) {
  HWY_ALIGN std::array<float, kTileValues> tile;
  bool lost = false;
  for (u64 first = 0; first < blocks.count; first += kTileValues) {
    const Values part = blocks.part(first, std::min(kTileValues, blocks.count - first));
    decode_blocks(part, tile.data());
    lost |= convert_floats({Type::F32, tile.data(), part.count}, to, out + first);
  }
  return lost;
}

bool narrow_blocks(const Values& blocks, Type to, u16* out) {
  constexpr u64 kTried = 8 * kKiB;  // So that one unusual value slows no more than these.
  bool lost = false;
  for (u64 first = 0; first < blocks.count; first += kTried) {
    const Values part = blocks.part(first, std::min(kTried, blocks.count - first));
    if (!try_narrow_blocks(part, to, out + first)) lost |= narrow_through_floats(part, to, out + first);
  }
  return lost;
}

bool decode(const Values& values, Type to, void* out) {
  if (!is_block(values.type)) return convert_floats(values, to, out);
  if (to != Type::F32) return narrow_blocks(values, to, static_cast<u16*>(out));
  decode_blocks(values, static_cast<float*>(out));
  return false;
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
