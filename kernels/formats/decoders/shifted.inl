// ik_llama.cpp's IQ*_K types: 256 values from unevenly spaced levels, which a flag of each group shifts up a little.
// Groups have 16 values under the block's d, or in the KS types 32 under the row's scale r.

template <class B, const auto& Table, u32 Shift>
GGUF64_FN typename B::Codes shifted_levels(typename B::Codes indices, u32 flag) {
  return plus(B::template lookup<Table>(indices), Shift * flag);
}

/// The flag of a group of 16, from the two bytes after d.
template <class B>
GGUF64_FN u32 shift_flag(B block, u32 v) {
  return bits(block.le16(2), v / 16, 1);
}

// | d:2 | shifts:2 | s:8 | bit pairs:64 |    level d (s − 8)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_K>, B block, u32 v) {
  return {shifted_levels<B, kTwoBitLevels, 5>(bit_pairs(block, 12, v), shift_flag(block, v)),
          half(block, 0) * as_float(nibble_at(block, 4, v / 16), 8)};
}

/// ±(2 s + 1)
GGUF64_FN float signed_odd(u32 s, u32 negated) {
  constexpr u32 kBias = 32;
  return as_float(negated != 0 ? kBias - (2 * s + 1) : kBias + (2 * s + 1), kBias);
}

// | d:2 | shifts:2 | signs of s:2 | s:8 | bit pairs:64 | third bits:32 |    ±level d (2 s + 1)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_K>, B block, u32 v) {
  const u32 g = v / 16;
  const auto q = bit_pairs(block, 14, v) | single_bits(block, 78, v) << 2U;
  return {shifted_levels<B, kThreeBitLevels, 4>(q, shift_flag(block, v)),
          half(block, 0) * signed_odd(nibble_at(block, 6, g), bits(block.le16(4), g, 1))};
}

template <class B>
GGUF64_FN float iq4_k_scale(B block, u32 v) {
  const u32 g = v / 16;
  return half(block, 0) * as_float(nibble_at(block, 8, g) | bits(block.le32(4), 2 * g, 2) << 4, 32);
}

// | d:2 | shifts:2 | s, high pairs:4 | s, low nibbles:8 | nibbles:128 |    level d (s − 32)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_K>, B block, u32 v) {
  const auto q = nibbles(block, 16 + 16 * (v / 32), v);
  return {shifted_levels<B, kNonLinearLevels, 4>(q, shift_flag(block, v)), iq4_k_scale(block, v)};
}

// | as IQ4_K:16 | nibbles:128 | fifth bits:32 |    level d (s − 32)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ5_K>, B block, u32 v) {
  const auto q = wide_nibbles(block, 16, v) | single_bits(block, 144, v) << 4U;
  return {shifted_levels<B, kFiveBitLevels, 2>(q, shift_flag(block, v)), iq4_k_scale(block, v)};
}

// | d:2 | shifts:2 | s, signed:16 | nibbles:128 | high bit pairs:64 |    level d s
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ6_K>, B block, u32 v) {
  const auto q = wide_nibbles(block, 20, v) | bit_pairs(block, 148, v) << 4U;
  const float s = as_float(block.byte(4 + v / 16) ^ 0x80, 128);
  return {shifted_levels<B, kSixBitLevels, 1>(q, shift_flag(block, v)), half(block, 0) * s};
}

// | shifts:1 | s, fifth bits:1 | s, nibbles:4 | bit pairs:64 |    level r (s − 16)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_KS>, B block, u32 v) {
  const u32 j = v / 32;
  const u32 s = nibble_at(block, 2, j) | bits(block.byte(1), j, 1) << 4;
  return {shifted_levels<B, kTwoBitLevels, 5>(bit_pairs(block, 6, v), bits(block.byte(0), j, 1)),
          block.row_scale * as_float(s, 16)};
}

// | s, fifth bits:1 | shifts:1 | s, nibbles:4 | bit pairs:64 | third bits:32 |    level r (s − 16)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_KS>, B block, u32 v) {
  const u32 j = v / 32;
  const u32 s = folded_nibble(block, 2, 4, j) | bits(block.byte(0), j, 1) << 4;
  const auto q = bit_pairs(block, 6, v) | single_bits(block, 70, v) << 2U;
  return {shifted_levels<B, kThreeBitLevels, 4>(q, bits(block.byte(1), j, 1)), block.row_scale * as_float(s, 16)};
}

/// Under a group's byte, which holds seven bits of s above the flag:    level r (2 s − 127)
template <const auto& Table, u32 Shift, class B>
GGUF64_FN Strip<B> under_group_byte(B block, typename B::Codes indices, u32 group) {
  return {shifted_levels<B, Table, Shift>(indices, group & 1), block.row_scale * as_float(group & 254, 127)};
}

// | group bytes:8 | nibbles:128 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_KS>, B block, u32 v) {
  const u32 j = v / 32;
  return under_group_byte<kNonLinearLevels, 4>(block, nibbles(block, 8 + 16 * j, v), block.byte(j));
}

// | group bytes:8 | nibbles:128 | fifth bits:32 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ5_KS>, B block, u32 v) {
  const auto q = wide_nibbles(block, 8, v) | single_bits(block, 136, v) << 4U;
  return under_group_byte<kFiveBitLevels, 2>(block, q, block.byte(v / 32));
}

// | 64 × (four nibbles as 15 bits of Gray code, above a bit of the group's byte):128 |
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_KSS>, B block, u32 v) {
  const u32 at = 16 * (v / 32);
  u32 even_and_odd_bits = 0;
  GGUF64_UNROLL
  for (u32 i = 0; i < 4; ++i) even_and_odd_bits |= (block.le32(at + 4 * i) & 0x00010001) << (2 * i);
  const u32 group = (even_and_odd_bits | even_and_odd_bits >> 15) & 0xFF;
  const auto coded = block.codes(at + v % 16) & 0xFFFEFFFEU;
  return under_group_byte<kNonLinearLevels, 4>(block, byte_bits(coded ^ coded >> 1U, 4 * (v / 16 % 2), 4), group);
}

// | s, high pairs:2 | s, nibbles:4 | a nibble for each pair:64 | fifth bits:16 |    level r (s − 32)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_KL>, B block, u32 v) {
  const u32 j = v / 32;
  const u32 pair = v % 32 / 2;
  const auto low = byte_bits(block.doubled(6 + 16 * (v / 64) + pair), 4 * (j % 2), 4);
  const auto fifth = byte_bits(block.doubled(70 + pair), j, 1);
  constexpr u32 kSecondOfEachPair = 0x01000100;
  const u32 s = folded_nibble(block, 2, 4, j) | bits(block.le16(0), 2 * j, 2) << 4;
  return {B::template lookup<kPairLevels>(fifth << 5U | low << 1U | kSecondOfEachPair),
          block.row_scale * as_float(s, 32)};
}
