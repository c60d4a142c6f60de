// The IQ1 to IQ3 types: 256 values, in codebook entries of 4 or 8, under odd group scales 2 s + 1.

GGUF64_FN float odd(u32 s) { return as_float(2 * s + 1); }

/// The signs of 32 values from the low 28 bits of `word`, seven to each 8 values.
template <class B>
GGUF64_FN typename B::Codes even_signs(u32 word, u32 v) {
  return B::octets(v, [word](u32 u) { return kEvenSigns[bits(word, 7 * (u / 8 % 4), 7)]; });
}

/// From 8 bytes that hold an `s` for each 16 values.
template <class B>
GGUF64_FN float iq2_scale(B block, u32 at, u32 v) {
  return half(block, 0) * 0.125F * odd(bits(block.byte(at + v / 32), 4 * (v / 16 % 2), 4));
}

// | d:2 | 8 × (entries:4, signs and s:4) |    ±entry d (2 s + 1) / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_XXS>, B block, u32 v) {
  const u32 at = 2 + 8 * (v / 32);
  const u32 word = block.le32(at + 4);
  const auto entries = B::octets(v, [block, at](u32 u) { return kIq2xxsGrid[block.byte(at + u / 8 % 4)]; });
  return {negate(entries, even_signs<B>(word, v)), half(block, 0) * 0.125F * odd(word >> 28)};
}

// | d:2 | 32 × (9 bits of entry, 7 of signs):64 | s:8 |    ±entry d (2 s + 1) / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_XS>, B block, u32 v) {
  const auto entries = B::octets(v, [block](u32 u) { return kIq2xsGrid[block.le16(2 + u / 4) & 511]; });
  const auto signs = B::octets(v, [block](u32 u) { return kEvenSigns[block.le16(2 + u / 4) >> 9]; });
  return {negate(entries, signs), iq2_scale(block, 66, v)};
}

// | d:2 | entries, low bytes:32 | signs:32 | entries, high pairs:8 | s:8 |    ±entry d (2 s + 1) / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_S>, B block, u32 v) {
  const u32 high = block.byte(66 + v / 32);
  const auto entries = B::octets(
      v, [block, high](u32 u) { return kIq2sGrid[block.byte(2 + u / 8) | bits(high, 2 * (u / 8 % 4), 2) << 8]; });
  return {negate(entries, bitmap(block, 34, v)), iq2_scale(block, 74, v)};
}

// | d:2 | entries:64 | 8 × (signs and s:4) |    ±entry d (2 s + 1) / 4
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_XXS>, B block, u32 v) {
  const u32 word = block.le32(66 + 4 * (v / 32));
  const auto entries = B::quads(v, [block](u32 u) { return kIq3xxsGrid[block.byte(2 + u / 4)]; });
  return {negate(entries, even_signs<B>(word, v)), half(block, 0) * 0.25F * odd(word >> 28)};
}

// | d:2 | entries, low bytes:64 | entries, ninth bits:8 | signs:32 | s:4 |    ±entry d (2 s + 1)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_S>, B block, u32 v) {
  const u32 j = v / 32;
  const u32 high = block.byte(66 + j);
  const auto entries =
      B::quads(v, [block, high](u32 u) { return kIq3sGrid[block.byte(2 + u / 4) | bits(high, u / 4 % 8, 1) << 8]; });
  const u32 s = bits(block.byte(106 + j / 2), 4 * (j % 2), 4);
  return {negate(entries, bitmap(block, 74, v)), half(block, 0) * odd(s)};
}

/// 8 × entry + 1, or − 1 where `lowered`; and 9 more, which keeps the bytes unsigned.
GGUF64_FN u64 iq1_entry(u32 index, u32 lowered) { return kIq1Grid[index] + (1 - lowered) * 0x0202020202020202ULL; }

// | d:2 | entries, low bytes:32 | 8 × (4 × 3 high bits, 3 of s, 1 of sign):16 |    (8 entry ± 1) d (2 s + 1) / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ1_S>, B block, u32 v) {
  const u32 word = block.le16(34 + 2 * (v / 32));
  const auto entries = B::octets(v, [block, word](u32 u) {
    return iq1_entry(block.byte(2 + u / 8) | bits(word, 3 * (u / 8 % 4), 3) << 8, word >> 15);
  });
  return {minus(entries, 9), half(block, 0) * 0.125F * odd(bits(word, 12, 3))};
}

// | entries, low bytes:32 | 32 × (3 high bits, 1 of sign):16 | 4 × (4 × 3 bits of s, a nibble of d):8 |    as IQ1_S
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ1_M>, B block, u32 v) {
  const u32 g = v / 16;
  const auto entries = B::octets(v, [block, g](u32 u) {
    const u32 nibble = bits(block.byte(32 + g), 4 * (u / 8 % 2), 4);
    return iq1_entry(block.byte(u / 8) | (nibble & 7) << 8, nibble >> 3);
  });
  const u32 spread = (block.le32(48) & 0xF000F000) >> 12 | (block.le32(52) & 0xF000F000) >> 4;
  const float d = half_to_float(spread | spread >> 12);
  return {minus(entries, 9), d * 0.125F * odd(bits(block.le16(48 + 2 * (g / 4)), 3 * (g % 4), 3))};
}
