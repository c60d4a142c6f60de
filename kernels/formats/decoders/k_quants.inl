// The K types: 256 values, whose groups of 16 or 32 have small integer scales s (and minima m) under one d.

// | s and m, a nibble each:16 | bit pairs:64 | d:2 | dmin:2 |    q (d s) − dmin m
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q2_K>, B block, u32 v) {
  const u32 group = block.byte(v / 16);
  return {bit_pairs(block, 16, v), half(block, 80) * as_float(group & 15), -(half(block, 82) * as_float(group >> 4))};
}

// | third bits:32 | bit pairs:64 | s, low nibbles:8 | s, high pairs:4 | d:2 |    (q − 4) d (s − 32)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q3_K>, B block, u32 v) {
  const u32 g = v / 16;
  const u32 s = folded_nibble(block, 96, 8, g) | bits(block.byte(104 + g % 4), 2 * (g / 4), 2) << 4;
  const auto q = bit_pairs(block, 32, v) | single_bits(block, 0, v) << 2U;
  return {minus(q, 4), half(block, 108) * as_float(s, 32)};
}

/// One of Q4_K's and Q5_K's 6-bit fields. Those of groups 0 to 3 are the low bits of the word at `at`; the others
/// have their top bits there, and the rest in a nibble of bytes 12 to 15.
template <class B>
GGUF64_FN float six_bit_field(B block, u32 at, u32 nibble, u32 group) {
  const u32 word = block.le32(at);
  const u32 fields =
      group < 4 ? byte_bits(word, 0, 6) : byte_bits(block.le32(12), 4 * nibble, 4) | byte_bits(word, 6, 2) << 4;
  return as_float(bits(fields, 8 * (group % 4), 8));
}

template <class B>
GGUF64_FN Strip<B> with_six_bit_scales(typename B::Codes q, B block, u32 v) {
  return {q, half(block, 0) * six_bit_field(block, 4, 0, v / 32),
          -(half(block, 2) * six_bit_field(block, 8, 1, v / 32))};
}

/// From groups of 32 bytes that hold 64 values.
template <class B>
GGUF64_FN typename B::Codes wide_nibbles(B block, u32 at, u32 v) {
  return byte_bits(block.codes(at + 32 * (v / 64) + v % 32), 4 * (v / 32 % 2), 4);
}

// | d:2 | dmin:2 | s and m:12 | nibbles:128 |    q (d s) − dmin m
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q4_K>, B block, u32 v) {
  return with_six_bit_scales(wide_nibbles(block, 16, v), block, v);
}

// | d:2 | dmin:2 | s and m:12 | fifth bits:32 | nibbles:128 |    q (d s) − dmin m
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q5_K>, B block, u32 v) {
  return with_six_bit_scales(wide_nibbles(block, 48, v) | single_bits(block, 16, v) << 4U, block, v);
}

// | low nibbles:128 | high bit pairs:64 | s, signed:16 | d:2 |    (q − 32) d s
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q6_K>, B block, u32 v) {
  const auto low = byte_bits(block.codes(64 * (v / 128) + v % 64), 4 * (v / 64 % 2), 4);
  const auto s = static_cast<float>(static_cast<i8>(block.byte(192 + v / 16)));
  return {minus(low | bit_pairs(block, 128, v) << 4U, 32), half(block, 208) * s};
}
