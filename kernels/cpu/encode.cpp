// Runs the shared encoders with a block in each lane.
#include <algorithm>
#include <cstring>

#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"
#include "kernels/formats/levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/encode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vectors.inl"
#include "kernels/formats/encoders.inl"

struct Lanes {
  using Float = Vector<float, kLanes>;
  using Int = Vector<i32, kLanes>;
  using Word = Vector<u32, kLanes>;

  static HWY_INLINE Int truncate(Float x) { return __builtin_convertvector(x, Int); }
  static HWY_INLINE Float to_float(Int x) { return __builtin_convertvector(x, Float); }
  static HWY_INLINE Word word(Int x) { return same_bits<Word>(x); }
  static HWY_INLINE Float magnitude(Float x) { return same_bits<Float>(same_bits<Word>(x) & kMagnitudeBits); }
  static HWY_INLINE Word half(Float x) {
    std::array<u16, kLanes> halves{};
    if constexpr (kVectorHalves) {
      const hn::CappedTag<float, kLanes> floats;
      const hn::Rebind<hwy::float16_t, decltype(floats)> narrowed;
      const auto lanes = same_bits<std::array<float, kLanes>>(x);
      std::array<hwy::float16_t, kLanes> stored;
      hn::StoreU(hn::DemoteTo(narrowed, hn::LoadU(floats, lanes.data())), narrowed, stored.data());
      halves = same_bits<decltype(halves)>(stored);
    } else {
      for (u32 lane = 0; lane < kLanes; ++lane) halves[lane] = float_to_half(x[lane]);
    }
    return __builtin_convertvector(same_bits<Vector<u16, kLanes>>(halves), Word);
  }
};

template <Type T>
bool encode_all(const float* values, u64 blocks, u8* out) {
  u32 lost = 0;
  for (u64 first = 0; first < blocks; first += kLanes) {
    // Lanes past the end repeat the last block.
    const u64 lanes = std::min<u64>(kLanes, blocks - first);
    const auto block = [=](u64 lane) { return values + 32 * (first + std::min(lane, lanes - 1)); };
    const Encoded<Lanes, T> encoded = encode_block<Lanes>(Tag<T>{}, load_columns<Lanes::Float, 32>(block));
    for (u64 lane = 0; lane < lanes; ++lane, out += kBlockBytes<T>) {
      const u32 scale = encoded.scale[lane];
      std::memcpy(out, &scale, 2);
      GGUF64_UNROLL
      for (u32 at = 2; at < kBlockBytes<T>; at += 4) {
        const u32 word = encoded.rest[at / 4][lane];
        std::memcpy(out + at, &word, std::min(4U, kBlockBytes<T> - at));
      }
      lost |= encoded.lost[lane];
    }
  }
  return lost != 0;
}

bool encode(const Values& values, Type to, void* out) {
  bool (*kernel)(const float*, u64, u8*) = nullptr;
  visit_type<has_encoder>(to, [&]<Type T>(Tag<T>) { kernel = encode_all<T>; });
  return kernel(static_cast<const float*>(values.data), values.count / 32, offset_by(out, 0));
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(encode);

bool encode(const Values& values, Type to, void* out) { return HWY_DYNAMIC_DISPATCH(encode)(values, to, out); }

}  // namespace gguf64::cpu
#endif
