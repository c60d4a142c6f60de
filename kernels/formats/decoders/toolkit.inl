// What the decoders are written in. Arithmetic on codes treats each word as four bytes that never carry.

/// value = code × scale + offset, in float32. Where there is an offset the product is exact, so fusing is safe.
template <class B>
struct Run {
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

/// The run's bits of the bitmap at byte `at`, each as a byte of all zeros or all ones.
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

template <class B>
GGUF64_FN float half(B block, u32 at) {
  return half_to_float(block.le16(at));
}

/// Whether every value of the run, times `multiplier`, is sure to be finite as a `To`.
template <Type To, class B>
GGUF64_FN bool is_tame(const Run<B>& run, float multiplier) {
  const float bound = (fabsf(run.scale) * 128 + fabsf(run.offset)) * multiplier;
  return magnitude_bits(bound) < kOverflowBits<To> && !run.nan_scale;
}
