// ik_llama.cpp's R4 types: a wide block holds the same columns of four rows, which take turns in each field. The
// formulas are those of the types without the suffix.

/// From 32 bytes for each 32 columns. A row has one word for each 16 values, with a pair of bits for each quad.
template <class B>
GGUF64_FN typename B::Codes interleaved_pairs(B block, u32 at, u32 v) {
  const u32 word = block.le32(at + 16 * (v / 16) + 4 * block.row);
  return byte_bits(word >> B::quads(v, [](u32 u) { return 2 * (u / 4 % 4); }), 0, 2);
}

/// From 64 bytes for each 32 columns. A row has two words for each 16 values: of its even quads, and of its odd ones.
template <class B>
GGUF64_FN typename B::Codes interleaved_nibbles(B block, u32 at, u32 v) {
  const u32 even = at + 64 * (v / 32) + 16 * (v / 16 % 2) + 4 * block.row;
  const auto words = B::quads(v, [block, even](u32 u) { return block.le32(even + 32 * (u / 4 % 2)); });
  return byte_bits(words >> B::quads(v, [](u32 u) { return 4 * (u / 8 % 2); }), 0, 4);
}

/// From 16 bytes for each 32 columns. A row has one word, in which quad `q` has bit `position(q)` of each byte.
template <class B, class Position>
GGUF64_FN typename B::Codes interleaved_bits(B block, u32 at, u32 v, Position position) {
  const u32 word = block.le32(at + 16 * (v / 32) + 4 * block.row);
  return byte_bits(word >> B::quads(v, [position](u32 u) { return position(u / 4 % 8); }), 0, 1);
}

template <class B>
GGUF64_FN typename B::Codes interleaved_five_bits(B block, u32 nibbles_at, u32 fifth_at, u32 v) {
  const auto fifth = interleaved_bits(block, fifth_at, v, [](u32 quad) { return quad / 2 + 4 * (quad % 2); });
  return interleaved_nibbles(block, nibbles_at, v) | fifth << 4U;
}

/// A field of `Width` bits for the strip's group of 16. The 64 fields fill the low bits of every byte first, and then
/// the next bits.
template <u32 Width, class B>
GGUF64_FN u32 group_field(B block, u32 at, u32 v) {
  constexpr u32 kGroupsInLayer = 2 * Width;
  const u32 g = v / 16;
  return bits(block.byte(at + 4 * (g % kGroupsInLayer) + block.row), Width * (g / kGroupsInLayer), Width);
}

// | d:8 | shifts:8 | s:32 | bit pairs:256 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_K_R4>, B block, u32 v) {
  return {shifted_levels<B, kTwoBitLevels, 5>(interleaved_pairs(block, 48, v), group_field<1>(block, 8, v)),
          half(block, 2 * block.row) * as_float(group_field<4>(block, 16, v), 8)};
}

// | d:8 | shifts:8 | signs of s:8 | s:32 | bit pairs:256 | third bits:128 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_K_R4>, B block, u32 v) {
  const auto third = interleaved_bits(block, 312, v, [](u32 quad) { return quad; });
  const auto q = interleaved_pairs(block, 56, v) | third << 2U;
  return {shifted_levels<B, kThreeBitLevels, 4>(q, group_field<1>(block, 8, v)),
          half(block, 2 * block.row) * signed_odd(group_field<4>(block, 24, v), group_field<1>(block, 16, v))};
}

template <class B>
GGUF64_FN float iq4_k_r4_scale(B block, u32 v) {
  return half(block, 2 * block.row) * as_float(group_field<4>(block, 32, v) | group_field<2>(block, 16, v) << 4, 32);
}

// | d:8 | shifts:8 | s, high pairs:16 | s, low nibbles:32 | nibbles:512 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_K_R4>, B block, u32 v) {
  return {shifted_levels<B, kNonLinearLevels, 4>(interleaved_nibbles(block, 64, v), group_field<1>(block, 8, v)),
          iq4_k_r4_scale(block, v)};
}

// | as IQ4_K_R4:576 | fifth bits:128 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ5_K_R4>, B block, u32 v) {
  const auto q = interleaved_five_bits(block, 64, 576, v);
  return {shifted_levels<B, kFiveBitLevels, 2>(q, group_field<1>(block, 8, v)), iq4_k_r4_scale(block, v)};
}

// | group bytes:32 | nibbles:512 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_KS_R4>, B block, u32 v) {
  const u32 group = block.byte(4 * (v / 32) + block.row);
  return under_group_byte<kNonLinearLevels, 4>(block, interleaved_nibbles(block, 32, v), group);
}

// | group bytes:32 | nibbles:512 | fifth bits:128 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ5_KS_R4>, B block, u32 v) {
  const u32 group = block.byte(4 * (v / 32) + block.row);
  return under_group_byte<kFiveBitLevels, 2>(block, interleaved_five_bits(block, 32, 544, v), group);
}

// 32 columns: | entries, low bytes:16 | 4 × (4 × 3 high bits, 3 of s, 1 of sign):8 |    (8 entry ± 1) r (2 s + 1) / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ1_S_R4>, B block, u32 v) {
  const u32 word = block.le16(16 + 2 * block.row);
  const auto entries = B::octets(v, [block, word](u32 u) {
    return iq1_entry(block.byte(u / 2 + block.row) | bits(word, 3 * (u / 8), 3) << 8, word >> 15);
  });
  return {minus(entries, 9), block.row_scale * odd(bits(word, 12, 3)) * 0.125F};
}

// 32 columns: | entries, low bytes:16 | 16 × (3 high bits, 1 of sign):8 | s:4 |    (8 entry ± 1) r s / 8
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ1_M_R4>, B block, u32 v) {
  const u32 g = v / 16;
  const auto entries = B::octets(v, [block, g](u32 u) {
    const u32 nibble = bits(block.byte(16 + 4 * g + block.row), 4 * (u / 8 % 2), 4);
    return iq1_entry(block.byte(u / 2 + block.row) | (nibble & 7) << 8, nibble >> 3);
  });
  return {minus(entries, 9), block.row_scale * as_float(bits(block.byte(24 + block.row), 4 * g, 4)) * 0.125F};
}
