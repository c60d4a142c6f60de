// ik_llama.cpp's KT types: 256 values, each 4 or 8 of which a generator makes from a stored seed, in groups of 32
// under the row's scale r. A step multiplies the state, and gives the sum of the low 6 bits of its bytes, less 126.

inline constexpr u32 kTrellisBias = 126;

/// What `steps` steps multiply the state by.
GGUF64_FN constexpr u32 trellis_multiplier(u32 steps) {
  u32 product = 1;
  for (u32 step = 0; step < steps; ++step) product *= 0xCBAC1FEDU;
  return product;
}

/// The sums, with their bias, where `seed(u)` is the seed of value `u` and gives `PerSeed` values.
template <class B, u32 PerSeed, class Seed>
GGUF64_FN typename B::Codes trellis_sums(u32 v, Seed seed) {
  constexpr u32 kFourSteps = trellis_multiplier(4);
  const auto steps_before = B::quads(v, [](u32 u) { return u % PerSeed == 0 ? 1 : kFourSteps; });
  const auto state = (B::quads(v, seed) + 4096U) * steps_before;
  const auto after = [state](u32 steps) { return (state * trellis_multiplier(steps)) & 0x3F * kEachByte; };
  return byte_sums(after(1), after(2), after(3), after(4));
}

GGUF64_FN float nonlinear_level(u32 index) { return as_float(static_cast<u32>(kNonLinearLevels[index] + 128), 128); }

// | 8 × (4 top bits of seeds, s):8 | seeds, low bytes:32 | seeds, nibbles:16 |    sum r level(s)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ1_KT>, B block, u32 v) {
  const u32 group = block.byte(v / 32);
  const auto sums = trellis_sums<B, 8>(v, [block, group](u32 u) {
    const u32 e = u / 8;
    return block.byte(8 + e) | folded_nibble(block, 40, 16, e) << 8 | bits(group, 4 + e % 4, 1) << 12;
  });
  return {minus(sums, kTrellisBias), block.row_scale * nonlinear_level(group & 15)};
}

template <class B>
GGUF64_FN typename B::Codes sums_of_plain_seeds(B block, u32 v) {
  return trellis_sums<B, 8>(v, [block](u32 u) { return block.le16(4 + 2 * (u / 8)); });
}

// The fork's inference multiplies the next two by 1.05 and 1.01, though its own decoder does not.

// | s:4 | seeds:64 |    sum r level(s) 1.05
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ2_KT>, B block, u32 v) {
  const float level = nonlinear_level(folded_nibble(block, 0, 4, v / 32));
  return {minus(sums_of_plain_seeds(block, v), kTrellisBias), block.row_scale * level * 1.05F};
}

// | s:4 | seeds:64 | signs:32 |    ±|sum| r s 1.01
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ3_KT>, B block, u32 v) {
  const auto sums = sums_of_plain_seeds(block, v);
  const auto negative = byte_bits(~(sums + (128 - kTrellisBias) * kEachByte), 7, 1);
  // Mirroring a sum about the bias negates its value: 252 − sum is its complement less 3.
  const auto mirrors = as_masks(negative ^ single_bits(block, 68, v));
  const auto mirrored = (sums ^ mirrors) - (mirrors & 3 * kEachByte);
  return {minus(mirrored, kTrellisBias), block.row_scale * as_float(folded_nibble(block, 0, 4, v / 32)) * 1.01F};
}

// | 8 × (8 × 3 high bits of seeds, 7 of s, the seeds' top bit):32 | seeds, low bytes:64 | seeds, nibbles:32 |
// sum r (s − 64)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_KT>, B block, u32 v) {
  const u32 group = block.le32(4 * (v / 32));
  const auto sums = trellis_sums<B, 4>(v, [block, group](u32 u) {
    const u32 t = u / 4;
    const u32 high = bits(group, 8 + 3 * (t % 8), 3) | (group & 1) << 3;
    return block.byte(32 + t) | folded_nibble(block, 96, 32, t) << 8 | high << 12;
  });
  return {minus(sums, kTrellisBias), block.row_scale * as_float(bits(group, 1, 7), 64)};
}
