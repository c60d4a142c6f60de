// Runs the shared decoders on packed words.
#pragma once

#include "kernels/cuda/launch.cuh"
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
GGUF64_FN Words<Count> plus(Words<Count> codes, u32 amount) {
  return ((codes ^ 0x80808080U) + amount * 0x01010101U) ^ 0x80808080U;
}

template <u32 Count>
GGUF64_FN Words<Count> byte_sums(Words<Count> first, Words<Count> second, Words<Count> third, Words<Count> fourth) {
  return Words<Count>::each([&](u32 i) {
    // A product's top byte is the sum of them all.
    const u32 low = __byte_perm(first.word[i] * 0x01010101U, second.word[i] * 0x01010101U, 0x73);
    const u32 high = __byte_perm(third.word[i] * 0x01010101U, fourth.word[i] * 0x01010101U, 0x73);
    return __byte_perm(low, high, 0x5410);
  });
}

template <u32 Count>
GGUF64_FN Words<Count> negate(Words<Count> codes, Words<Count> signs) {
  return (codes ^ signs) + (signs & 0x01010101U);
}

GGUF64_FN float as_float(u32 field, i32 bias = 0) { return static_cast<float>(static_cast<i32>(field) - bias); }

#include "kernels/formats/decoders/all.inl"

/// Reads a block of `Bytes` in an aligned tile, `StripValues` at a time. Its fields are as aligned as its size is.
template <u32 Bytes, u32 StripValues>
struct Block {
  using Codes = Words<StripValues / 4>;
  const u8* tile;
  u32 start;
  u32 row = 0;
  float row_scale = 0;

  [[nodiscard]] GGUF64_FN u32 byte(u32 at) const { return tile[start + at]; }
  [[nodiscard]] GGUF64_FN u32 le16(u32 at) const { return *reinterpret_cast<const u16*>(tile + start + at); }

  [[nodiscard]] GGUF64_FN u32 le32(u32 at) const { return words<1>(at).word[0]; }
  [[nodiscard]] GGUF64_FN Codes codes(u32 at) const { return words<StripValues / 4>(at); }

  [[nodiscard]] GGUF64_FN Codes doubled(u32 at) const {
    return Codes::each([&](u32 i) { return __byte_perm(le16(at + 2 * i), 0, 0x1100); });
  }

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
      const u32 upper = StripValues == 4 ? v / 4 % 2 : i % 2;
      return low_word(octet(v + 4 * i - 4 * upper) >> (32 * upper));
    });
  }

  GGUF64_FN static Codes spread(u32 flags) {
    return Codes::each([&](u32 i) { return (bits(flags, 4 * i, 4) * 0x00204081U & kEachByte) * 0xFF; });
  }

  template <const auto& Table>
    requires(sizeof(Table) > 16)
  GGUF64_FN static Codes lookup(Codes indices) {
    return Codes::each([&](u32 i) {
      const auto level = [&](u32 k) {
        return u32{static_cast<u8>(Table[__byte_perm(indices.word[i], 0, 0x4440 + k)])};
      };
      return level(0) + level(1) * 0x100 + level(2) * 0x10000 + level(3) * 0x1000000;
    });
  }

  template <const auto& Table>
    requires(sizeof(Table) == 16)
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

}  // namespace gguf64::cuda
