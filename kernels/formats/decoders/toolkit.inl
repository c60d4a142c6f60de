// What the decoders are written in. Arithmetic on codes treats each word as four bytes that never carry.

/// value = code × scale + offset, in float32. Where there is an offset the product is exact, so fusing is safe.
template <class B>
struct Strip {
  typename B::Codes codes;  ///< Signed bytes.
  float scale;
  float offset = -0.0F;    ///< −0 keeps the sign of a zero product.
  bool nan_scale = false;  ///< The scale's byte means NaN in its standard, though it decodes to a number.
};

inline constexpr u32 kEachByte = 0x01010101;

GGUF64_FN u32 bits(u32 word, u32 at, u32 count) { return (word >> at) & ((1U << count) - 1); }

template <class Codes>
GGUF64_FN Codes byte_bits(Codes codes, u32 at, u32 count) {
  return (codes >> at) & (((1U << count) - 1) * kEachByte);
}

template <class B>
GGUF64_FN u64 le64(B block, u32 at) {
  return block.le32(at) | u64{block.le32(at + 4)} << 32;
}

/// The strip's bits of the bitmap at byte `at`, each as a byte of all zeros or all ones.
template <class B>
GGUF64_FN typename B::Codes bitmap(B block, u32 at, u32 v) {
  return B::spread(block.le16(at + 2 * (v / 16)) >> (v % 16));
}

/// From 16 bytes that hold 32 values: the first 16 in their low nibbles, the rest in the high ones.
template <class B>
GGUF64_FN typename B::Codes nibbles(B block, u32 at, u32 v) {
  return byte_bits(block.codes(at + v % 16), 4 * (v / 16 % 2), 4);
}

/// From groups of 32 bytes that hold 128 values, two bits at a time.
template <class B>
GGUF64_FN typename B::Codes bit_pairs(B block, u32 at, u32 v) {
  return byte_bits(block.codes(at + 32 * (v / 128) + v % 32), 2 * (v / 32 % 4), 2);
}

/// Nibble `n` of a list that holds them in order.
template <class B>
GGUF64_FN u32 nibble_at(B block, u32 at, u32 n) {
  return bits(block.byte(at + n / 2), 4 * (n % 2), 4);
}

/// Nibble `n` of `bytes` bytes that hold the first nibbles in their low halves, and the rest in the high ones.
template <class B>
GGUF64_FN u32 folded_nibble(B block, u32 at, u32 bytes, u32 n) {
  return bits(block.byte(at + n % bytes), 4 * (n / bytes), 4);
}

/// From 32 bytes that hold a bit of each of 256 values.
template <class B>
GGUF64_FN typename B::Codes single_bits(B block, u32 at, u32 v) {
  return byte_bits(block.codes(at + v % 32), v / 32, 1);
}

/// Each byte, which is 0 or 1, as all zeros or all ones.
template <class Codes>
GGUF64_FN Codes as_masks(Codes flags) {
  return (flags << 8U) - flags;
}

template <class B>
GGUF64_FN float half(B block, u32 at) {
  return half_to_float(block.le16(at));
}

/// The scale that a row of a `T` has at `bytes`, which may lie anywhere.
template <Type T>
GGUF64_FN float row_scale_at(const u8* bytes) {
  u32 word = 0;
  if constexpr (kRowScaleBytes<T> > 0) {
    for (u32 i = 0; i < kRowScaleBytes<T>; ++i) word |= u32{bytes[i]} << (8 * i);
  }
  return kRowScaleBytes<T> == 2 ? half_to_float(word) : widen<Type::F32>(word);
}

/// Whether every value of the strip, times `factor`, is sure to be finite as a `To`.
template <Type To, class B>
GGUF64_FN bool is_tame(const Strip<B>& strip, float factor) {
  const float bound = (fabsf(strip.scale) * 128 + fabsf(strip.offset)) * factor;
  return magnitude_bits(bound) < kOverflowBits<To> && !strip.nan_scale;
}
