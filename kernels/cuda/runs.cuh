// Runs the shared decoders on packed words, over a tile in shared memory.
#pragma once

#include "kernels/cuda/staging.cuh"
#include "kernels/formats/casts.hpp"
#include "kernels/formats/codebooks.hpp"
#include "kernels/formats/levels.hpp"

namespace gguf64::cuda {

/// A vector of words in registers.
template <u32 Count>
struct Words {
  std::array<u32, Count> word;

  template <class Make>
  GGUF64_FN static Words each(Make make) {
    Words result;
    GGUF64_UNROLL
    for (u32 i = 0; i < Count; ++i) result.word[i] = make(i);
    return result;
  }

#define GGUF64_OPERATOR(op)                                     \
  friend GGUF64_FN Words operator op(Words a, Words b) {        \
    return each([&](u32 i) { return a.word[i] op b.word[i]; }); \
  }                                                             \
  friend GGUF64_FN Words operator op(Words a, u32 b) {          \
    return each([&](u32 i) { return a.word[i] op b; });         \
  }                                                             \
  friend GGUF64_FN Words operator op(u32 a, Words b) {          \
    return each([&](u32 i) { return a op b.word[i]; });         \
  }
  GGUF64_OPERATOR(+)
  GGUF64_OPERATOR(-)
  GGUF64_OPERATOR(*)
  GGUF64_OPERATOR(&)
  GGUF64_OPERATOR(|)
  GGUF64_OPERATOR(^)
  GGUF64_OPERATOR(<<)
  GGUF64_OPERATOR(>>)
#undef GGUF64_OPERATOR
  friend GGUF64_FN Words operator~(Words a) { return a ^ ~0U; }
};

// The GPU has no fast arithmetic on bytes, so these keep carries from crossing between them.

template <u32 Count>
GGUF64_FN Words<Count> minus(Words<Count> codes, u32 amount) {
  return (codes + (0x80 - amount) * 0x01010101U) ^ 0x80808080U;
}

template <u32 Count>
GGUF64_FN Words<Count> negate(Words<Count> codes, Words<Count> signs) {
  return (codes ^ signs) + (signs & 0x01010101U);
}

GGUF64_FN float factor(u32 field, i32 bias = 0) { return static_cast<float>(static_cast<i32>(field) - bias); }

#include "kernels/formats/decoders/all.inl"

/// Reads a block of `Bytes` in an aligned tile, `RunValues` at a time. Its fields are as aligned as its size is.
template <u32 Bytes, u32 RunValues>
struct Block {
  using Codes = Words<RunValues / 4>;
  const u8* tile;
  u32 start;

  [[nodiscard]] GGUF64_FN u32 byte(u32 at) const { return tile[start + at]; }
  [[nodiscard]] GGUF64_FN u32 le16(u32 at) const { return *reinterpret_cast<const u16*>(tile + start + at); }

  [[nodiscard]] GGUF64_FN u32 le32(u32 at) const { return words<1>(at).word[0]; }
  [[nodiscard]] GGUF64_FN Codes codes(u32 at) const { return words<RunValues / 4>(at); }

  /// May read the word after the block, so tiles have room for one.
  template <u32 Count>
  [[nodiscard]] GGUF64_FN Words<Count> words(u32 at) const {
    const u32 skew = Bytes % 4 == 0 ? 0 : (start + at) % 4;
    const auto* aligned = reinterpret_cast<const u32*>(tile + start + at - skew);
    return Words<Count>::each(
        [&](u32 i) { return Bytes % 4 == 0 ? aligned[i] : __funnelshift_r(aligned[i], aligned[i + 1], 8 * skew); });
  }

  template <class Quad>
  GGUF64_FN static Codes quads(u32 v, Quad quad) {
    return Codes::each([&](u32 i) { return quad(v + 4 * i); });
  }

  template <class Octet>
  GGUF64_FN static Codes octets(u32 v, Octet octet) {
    return Codes::each([&](u32 i) {
      const u32 upper = RunValues == 4 ? v / 4 % 2 : i % 2;
      return low_word(octet(v + 4 * i - 4 * upper) >> (32 * upper));
    });
  }

  GGUF64_FN static Codes spread(u32 flags) {
    return Codes::each([&](u32 i) { return (bits(flags, 4 * i, 4) * 0x00204081U & kEachByte) * 0xFF; });
  }

  template <const Levels& Table>
  GGUF64_FN static Codes lookup(Codes indices) {
    constexpr auto kTable = std::bit_cast<std::array<u32, 4>>(Table);
    return Codes::each([&](u32 i) {
      // A permutation picks from 8 bytes by nibbles: pick in both halves of the table, then between the two.
      const u32 picks = __byte_perm(indices.word[i] | indices.word[i] >> 4, 0, 0x20);
      return __byte_perm(__byte_perm(kTable[0], kTable[1], picks), __byte_perm(kTable[2], kTable[3], picks),
                         0x3210 | (picks & 0x8888) >> 1);
    });
  }
};

/// The shared memory for `Count` values of `T`.
template <Type T, u32 Count>
struct alignas(16) Tile {
  static constexpr u32 kBytes = Count / kBlockValues<T> * kBlockBytes<T>;
  std::array<u8, kBytes + 16> bytes;

  /// Loads tile number `index`, and says how many values it has.
  template <u32 Threads>
  GGUF64_FN u32 load(const Values& values, u64 index) {
    const u32 count = tile_size(values.count, index * Count, Count);
    stage<Threads>(bytes.data(), static_cast<const u8*>(values.data) + index * kBytes,
                   count / kBlockValues<T> * kBlockBytes<T>);
    return count;
  }
};

template <u32 Count>
struct Floats {
  std::array<float, Count> value;
  bool tame;  ///< All are finite as the type that they were read for.
  bool nan_scale;

  GGUF64_FN void multiply(float factor) {
    if (factor == 1) return;
    GGUF64_UNROLL
    for (float& each : value) each *= factor;
  }
};

/// The `Count` values of a tile from `first` on, which are meant to become `To`.
template <u32 Count, Type To, Type T, u32 TileValues>
GGUF64_FN Floats<Count> read_run(const Tile<T, TileValues>& tile, u32 first, float factor) {
  Floats<Count> run{};
  if constexpr (kBlockValues<T> == 1) {
    const auto stored = Packet<FloatBits<T>, Count>::load(&tile.bytes[first * kBlockBytes<T>]);
    GGUF64_UNROLL
    for (u32 i = 0; i < Count; ++i) run.value[i] = widen<T>(stored.items[i]);
    run.multiply(factor);
    u32 largest = 0;
    GGUF64_UNROLL
    for (const float value : run.value) largest = max(largest, magnitude_bits(value));
    run.tame = largest < kOverflowBits<To>;
  } else {
    const Block<kBlockBytes<T>, Count> block{tile.bytes.data(), first / kBlockValues<T> * kBlockBytes<T>};
    const auto decoded = decode(Tag<T>{}, block, first % kBlockValues<T>);
    const auto unsigned_codes = decoded.codes ^ (0x80 * kEachByte);
    GGUF64_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      // A byte placed in the mantissa of 2^23 converts faster than an integer does.
      const u32 placed = __byte_perm(unsigned_codes.word[i / 4], 0x4B000000, 0x7440 + i % 4);
      run.value[i] = __fmaf_rn(__uint_as_float(placed) - (8388608.0F + 128), decoded.scale, decoded.offset);
    }
    run.multiply(factor);
    run.tame = is_tame<To>(decoded, factor);
    run.nan_scale = decoded.nan_scale;
  }
  return run;
}

}  // namespace gguf64::cuda
