// Runs the shared decoders on 16-byte vectors. Include it inside a Highway target's namespace, after vectors.inl.

inline constexpr u32 kStripValues = 16;
using Words = Vector<u32, 4>;
using Bytes = Vector<u8, kStripValues>;

HWY_INLINE Words minus(Words codes, u8 amount) { return same_bits<Words>(same_bits<Bytes>(codes) - amount); }

HWY_INLINE Words plus(Words codes, u32 amount) {
  // Loading the vector is quicker than spreading a register over it.
  static constexpr std::array<u32, 6> kAmounts{0, 0x01010101, 0x02020202, 0x03030303, 0x04040404, 0x05050505};
  return same_bits<Words>(same_bits<Bytes>(codes) + same_bits<Bytes>(Words{} + kAmounts[amount]));
}

HWY_INLINE Words negate(Words codes, Words signs) {
  return same_bits<Words>(same_bits<Bytes>(codes ^ signs) - same_bits<Bytes>(signs));
}

HWY_INLINE Words byte_sums(Words first, Words second, Words third, Words fourth) {
  // Each step adds neighbours, and fills the places that this frees from another vector.
  const auto pair_sums = [](Words low, Words high) {
    return ((low + (low >> 8U)) & 0x00FF00FFU) | ((high + (high << 8U)) & 0xFF00FF00U);
  };
  const Words low = pair_sums(first, second);
  const Words high = pair_sums(third, fourth);
  return ((low + (low >> 16U)) & 0x0000FFFFU) | ((high + (high << 16U)) & 0xFFFF0000U);
}

/// A load leaves the vector units to the values.
HWY_INLINE float as_float(u32 field, i32 bias = 0) {
  static constexpr auto kFloats = [] {
    std::array<float, 256> floats{};
    for (u32 i = 0; i < floats.size(); ++i) floats[i] = static_cast<float>(i) - 128;
    return floats;
  }();
  return kFloats[field + static_cast<u64>(128 - bias)];
}

#include "kernels/formats/decoders/all.inl"

struct Block {
  using Codes = Words;
  const u8* data;
  u32 row = 0;
  float row_scale = 0;

  [[nodiscard]] HWY_INLINE u32 byte(u64 at) const {
    u32 value = data[at];
    asm("" : "+r"(value));  // Or GCC spills it as a byte and reloads it as a word, which stalls.
    return value;
  }
  [[nodiscard]] HWY_INLINE u32 le16(u64 at) const { return load_vector<u16>(data + at); }
  [[nodiscard]] HWY_INLINE u32 le32(u64 at) const { return load_vector<u32>(data + at); }
  [[nodiscard]] HWY_INLINE Codes codes(u64 at) const { return load_vector<Codes>(data + at); }

  [[nodiscard]] HWY_INLINE Codes doubled(u64 at) const {
    const auto bytes = same_bits<Bytes>(Vector<u64, 2>{load_vector<u64>(data + at)});
    return same_bits<Codes>(__builtin_shufflevector(bytes, bytes, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7));
  }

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

  template <const auto& Table>
  static HWY_INLINE Codes lookup(Codes indices) {
    auto bytes = same_bits<std::array<i8, kStripValues>>(indices);
#if HWY_TARGET == HWY_SCALAR
    for (i8& index : bytes) index = Table[static_cast<u8>(index)];
#else
    const hn::Full128<i8> d;
    const auto all = hn::LoadU(d, bytes.data());
    const auto within = Table.size() > kStripValues ? hn::And(all, hn::Set(d, 15)) : all;
    auto levels = hn::TableLookupBytes(hn::LoadU(d, Table.data()), within);
    GGUF64_UNROLL
    for (u32 first = kStripValues; first < Table.size(); first += kStripValues) {
      const auto later = hn::TableLookupBytes(hn::LoadU(d, &Table[first]), within);
      levels = hn::IfThenElse(hn::Gt(all, hn::Set(d, static_cast<i8>(first - 1))), later, levels);
    }
    hn::StoreU(levels, d, bytes.data());
#endif
    return same_bits<Codes>(bytes);
  }
};

/// What a row's blocks share. Loops take it beside a restricted pointer to their bytes, and not as a Block: only then
/// does GCC know that no store changes a scale, and work each one out once.
struct RowFields {
  u32 in_band = 0;
  float scale = 0;

  [[nodiscard]] HWY_INLINE Block block_at(const u8* data) const { return {data, in_band, scale}; }
};

/// Blocks that follow each other in one row, or anywhere in a flat type.
struct Stretch {
  const u8* data;
  RowFields row;
  u64 first;  ///< Among the values that were asked for.
  u64 count;
};

template <Type T>
inline constexpr u64 kWideBlockBytes = u64{kBlockBytes<T>} * kBandRows<T>;

template <Type T, class Visit>
HWY_INLINE void for_each_stretch(const Values& blocks, Visit visit) {
  const u8* data = offset_by(blocks.data, 0);
  if constexpr (kIsFlat<T>) {
    visit(Stretch{data, {}, 0, blocks.count});
  } else {
    const Bands bands(info(T), blocks.row_length);
    Bands::Place place = bands.place_of(blocks.skipped);
    for (u64 first = 0; first < blocks.count;) {
      const u64 count = std::min(blocks.count - first, blocks.row_length - place.block * kBlockValues<T>);
      const float row_scale = row_scale_at<T>(data + bands.scale_offset(place));
      visit(Stretch{data + bands.block_offset(place), {low_word(place.row), row_scale}, first, count});
      first += count;
      const u64 next_row = place.row + 1;
      place = {place.band + next_row / kBandRows<T>, next_row % kBandRows<T>};
    }
  }
}

/// Calls `take(i, floats)` for each vector of the strip's values.
template <class Take>
HWY_INLINE void for_each_vector(const Strip<Block>& strip, Take take) {
  const hn::CappedTag<float, kStripValues> df;
  const hn::Rebind<i32, decltype(df)> d32;
  const hn::Rebind<i8, decltype(df)> d8;
  const auto widened = [&](auto narrow_codes) HWY_ATTR {
    const auto code = hn::ConvertTo(df, hn::PromoteTo(d32, narrow_codes));
    return hn::MulAdd(code, hn::Set(df, strip.scale), hn::Set(df, strip.offset));
  };
  const auto codes = same_bits<std::array<i8, kStripValues>>(strip.codes);
#if HWY_TARGET == HWY_AVX2  // Loading each half from the array would take two shuffles more.
  const auto both = hn::LoadU(hn::Full128<i8>{}, codes.data());
  take(0, widened(hn::LowerHalf(d8, both)));
  take(kStripValues / 2, widened(hn::UpperHalf(d8, both)));
#else
  GGUF64_UNROLL
  for (u64 i = 0; i < kStripValues; i += hn::MaxLanes(df)) take(i, widened(hn::LoadU(d8, &codes[i])));
#endif
}
