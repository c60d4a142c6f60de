// Types with one scale per block and evenly spaced codes.

// | d:2 | a bit per value:16 |    (2 bit − 1) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q1_0>, B block, u32 v) {
  return {~bitmap(block, 2, v) | kEachByte, half(block, 0)};
}

// | d:2 | two bits per value, in order:16 |    (q − 1) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q2_0>, B block, u32 v) {
  const auto fours = (block.le32(2 + 4 * (v / 16)) >> B::quads(v % 16, [](u32 u) { return 2 * u; })) & 0xFFU;
  const auto twos = fours | fours << 12U;
  return {minus(byte_bits(twos | twos << 6U, 0, 2), 1), half(block, 0)};
}

// The same, with 32 bytes of bits.
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::PQ2_0>, B block, u32 v) {
  return decode(Tag<Type::Q2_0>{}, block, v);
}

// | d:2 | nibbles:16 |    (q − 8) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q4_0>, B block, u32 v) {
  return {minus(nibbles(block, 2, v), 8), half(block, 0)};
}

// | d:2 | min:2 | nibbles:16 |    q d + min
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q4_1>, B block, u32 v) {
  return {nibbles(block, 4, v), half(block, 0), half(block, 2)};
}

// | d:2 | fifth bits:4 | nibbles:16 |    (q − 16) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q5_0>, B block, u32 v) {
  return {nibbles(block, 6, v) | (~bitmap(block, 2, v) & 0xF0 * kEachByte), half(block, 0)};
}

// | d:2 | min:2 | fifth bits:4 | nibbles:16 |    q d + min
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q5_1>, B block, u32 v) {
  return {nibbles(block, 8, v) | (bitmap(block, 4, v) & 0x10 * kEachByte), half(block, 0), half(block, 2)};
}

// | d:2 | high bit pairs:8 | nibbles:16 |    (q − 32) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q6_0>, B block, u32 v) {
  const auto high = B::octets(v % 16, [block](u32 u) { return le64(block, 2) >> (4 * (u / 8)); });
  return {minus(nibbles(block, 10, v) | byte_bits(high, 2 * (v / 16), 2) << 4U, 32), half(block, 0)};
}

// | d:2 | codes:32 |    q d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q8_0>, B block, u32 v) {
  return {block.codes(2 + v), half(block, 0)};
}

// | d:2 | sum, unused:2 | codes:32 |    q d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q8_1>, B block, u32 v) {
  return {block.codes(4 + v), half(block, 0)};
}

// | d, a float32:4 | codes:256 | sums, unused:32 |    q d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::Q8_K>, B block, u32 v) {
  return {block.codes(4 + v), widen<Type::F32>(block.le32(0))};
}

/// Each byte is a base-3 fraction of 256: multiplying by a power of 3 drops digits, and the next is its top.
template <class Codes, class Power>
GGUF64_FN Codes ternary_digits(Codes fractions, Power power) {
  const Codes even = (((fractions & 0x00FF00FFU) * power) & 0x00FF00FFU) * 3U;
  const Codes odd = ((((fractions >> 8U) & 0x00FF00FFU) * power) & 0x00FF00FFU) * 3U;
  return ((even >> 8U) & 0x00030003U) | (odd & 0x03000300U);
}

GGUF64_FN u32 power_of_3(u32 exponent) { return low_word(0x511B090301ULL >> (8 * exponent)) & 0xFF; }

// | five digits each:32 | five each:16 | four each:4 | d:2 |    (digit − 1) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::TQ1_0>, B block, u32 v) {
  const auto fractions =
      v < 240 ? block.codes(v < 160 ? v % 32 : 32 + v % 16) : B::quads(v, [block](u32) { return block.le32(48); });
  const auto powers =
      B::quads(v, [v](u32 u) { return power_of_3(v < 160 ? v / 32 : (v < 240 ? v / 16 - 10 : u / 4 % 4)); });
  return {minus(ternary_digits(fractions, powers), 1), half(block, 52)};
}

// | five digits each:16 | five each:8 | four each:2 | d:2 |    (digit − 1) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::PTQ1_0>, B block, u32 v) {
  const auto past_80 = [block](u32 u) {
    if (u < 120) return block.le32(16 + u % 8);
    // A quad takes two digits from each of two bytes, so its upper half is those bytes with a digit dropped.
    return block.le16(24) | (block.byte(24) * 3 & 0xFF) << 16 | block.byte(25) * 3 << 24;
  };
  const auto fractions = v < 80 ? block.codes(v % 16) : B::quads(v, past_80);
  const auto powers =
      B::quads(v, [](u32 u) { return power_of_3(u < 80 ? u / 16 : (u < 120 ? u / 8 - 10 : u / 2 - 60)); });
  return {minus(ternary_digits(fractions, powers), 1), half(block, 26)};
}

// | bit pairs:64 | d:2 |    (q − 1) d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::TQ2_0>, B block, u32 v) {
  return {minus(bit_pairs(block, 0, v), 1), half(block, 64)};
}
