// Runs the shared decoders on 16-byte vectors.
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

constexpr u32 kRunValues = 16;
using Words = Vector<u32, 4>;
using Bytes = Vector<u8, kRunValues>;

HWY_INLINE Words minus(Words codes, u8 amount) { return same_bits<Words>(same_bits<Bytes>(codes) - amount); }

HWY_INLINE Words negate(Words codes, Words signs) {
  return same_bits<Words>(same_bits<Bytes>(codes ^ signs) - same_bits<Bytes>(signs));
}

/// A load leaves the vector units to the values.
HWY_INLINE float factor(u32 field, i32 bias = 0) {
  static constexpr auto kFactors = [] {
    std::array<float, 128> factors{};
    for (u32 i = 0; i < factors.size(); ++i) factors[i] = static_cast<float>(i) - 64;
    return factors;
  }();
  return kFactors[field + static_cast<u64>(64 - bias)];
}

#include "kernels/formats/decoders/all.inl"

struct Block {
  using Codes = Words;
  const u8* data;

  [[nodiscard]] HWY_INLINE u32 byte(u32 at) const { return data[at]; }
  [[nodiscard]] HWY_INLINE u32 le16(u32 at) const { return load_vector<u16>(data + at); }
  [[nodiscard]] HWY_INLINE u32 le32(u32 at) const { return load_vector<u32>(data + at); }
  [[nodiscard]] HWY_INLINE Codes codes(u32 at) const { return load_vector<Codes>(data + at); }

  template <class Quad>
  static HWY_INLINE Codes quads(u32 v, Quad quad) {
    return Codes{quad(v), quad(v + 4), quad(v + 8), quad(v + 12)};
  }

  template <class Octet>
  static HWY_INLINE Codes octets(u32 v, Octet octet) {
    return same_bits<Codes>(Vector<u64, 2>{octet(v), octet(v + 8)});
  }

  static HWY_INLINE Codes spread(u32 flags) {
    constexpr Bytes kBits{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const auto pair = same_bits<Bytes>(Codes{flags});
    const Bytes copies = __builtin_shufflevector(pair, pair, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1);
    return same_bits<Codes>((copies & kBits) == kBits);
  }

  template <const Levels& Table>
  static HWY_INLINE Codes lookup(Codes indices) {
    auto bytes = same_bits<Levels>(indices);
#if HWY_TARGET == HWY_SCALAR
    for (i8& index : bytes) index = Table[static_cast<u8>(index)];
#else
    const hn::Full128<i8> d;
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, Table.data()), hn::LoadU(d, bytes.data())), d, bytes.data());
#endif
    return same_bits<Codes>(bytes);
  }
};

HWY_INLINE void store_run(const Run<Block>& run, float* HWY_RESTRICT out) {
  const hn::CappedTag<float, kRunValues> df;
  const hn::Rebind<i32, decltype(df)> d32;
  const hn::Rebind<i8, decltype(df)> d8;
  const auto store = [&](auto narrow_codes, u64 at) HWY_ATTR {
    const auto code = hn::ConvertTo(df, hn::PromoteTo(d32, narrow_codes));
    hn::StoreU(hn::MulAdd(code, hn::Set(df, run.scale), hn::Set(df, run.offset)), df, out + at);
  };
  const auto codes = same_bits<std::array<i8, kRunValues>>(run.codes);
#if HWY_TARGET == HWY_AVX2  // Loading each half from the array would take two shuffles more.
  const auto both = hn::LoadU(hn::Full128<i8>{}, codes.data());
  store(hn::LowerHalf(d8, both), 0);
  store(hn::UpperHalf(d8, both), kRunValues / 2);
#else
  GGUF64_UNROLL
  for (u64 i = 0; i < kRunValues; i += hn::MaxLanes(df)) store(hn::LoadU(d8, &codes[i]), i);
#endif
}

/// No finite value of a block whose scales are halves reaches 2^32, so a smaller factor cannot make one infinite.
constexpr float kHarmlessFactor = 0x1p96F;

/// Whether a block is sure to hold only finite values. Except in NVFP4, the runs' scales all derive from the same
/// fields, so under a harmless factor the first run speaks for all.
template <Type T>
HWY_INLINE bool is_tame_block(Block block, float factor) {
  constexpr u32 kStep = T == Type::NVFP4 ? kRunValues : kBlockValues<T>;
  bool tame = true;
  for (u32 v = 0; v < kBlockValues<T>; v += kStep) tame &= is_tame<Type::F32>(decode(Tag<T>{}, block, v), factor);
  return tame;
}

/// Applies the factor, and gives NaN its one form.
void finish_values(float* values, u64 count, float factor) {
  const hn::CappedTag<float, kRunValues> d;
  const auto nan = hn::Set(d, std::bit_cast<float>(kQuietNanBits));
  for (u64 i = 0; i < count; i += hn::Lanes(d)) {
    const auto value = hn::Mul(hn::LoadU(d, values + i), hn::Set(d, factor));
    hn::StoreU(hn::IfThenElse(hn::Eq(value, value), value, nan), d, values + i);
  }
}

template <Type T>
HWY_NOINLINE void decode_all(const u8* HWY_RESTRICT data, u64 count, float factor, float* HWY_RESTRICT out) {
  const u32 least_unusual = factor == 1 ? kInfinityBits : 0;
  for (const float* end = out + count; out != end; out += kBlockValues<T>, data += kBlockBytes<T>) {
    GGUF64_UNROLL
    for (u32 v = 0; v < kBlockValues<T>; v += kRunValues) store_run(decode(Tag<T>{}, Block{data}, v), out + v);
    // Every value of a run is NaN or infinite if its scale or offset is, and then so are those of the first run.
    if (HWY_UNLIKELY(magnitude_bits(out[0]) >= least_unusual)) finish_values(out, kBlockValues<T>, factor);
  }
}

template <Type T>
Tally find_in_blocks(const Values& blocks) {
  Tally tally;
  const u8* data = offset_by(blocks.data, 0);
  const float bound = std::abs(blocks.factor) < kHarmlessFactor ? blocks.factor : INFINITY;  // Then none is tame.
  for (u64 first = 0; first < blocks.count; first += kBlockValues<T>, data += kBlockBytes<T>) {
    hwy::Prefetch(data + 2 * kKiB);
    if (HWY_LIKELY(is_tame_block<T>(Block{data}, bound))) continue;
    std::array<float, kBlockValues<T>> values;
    decode_all<T>(data, values.size(), blocks.factor, values.data());
    for (u32 v = 0; v < values.size(); v += kRunValues) {
      const bool nan_scale = decode(Tag<T>{}, Block{data}, v).nan_scale;
      tally.add(nan_scale ? Tally{kRunValues, 0} : exact::find_non_finite({Type::F32, &values[v], kRunValues}),
                first + v);
    }
  }
  return tally;
}

void decode_blocks(const Values& blocks, float* out) {
  void (*kernel)(const u8*, u64, float, float*) = nullptr;
  visit_type<is_block>(blocks.type, [&]<Type T>(Tag<T>) { kernel = decode_all<T>; });
  kernel(offset_by(blocks.data, 0), blocks.count, blocks.factor, out);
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
