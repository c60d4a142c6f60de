// Types whose nibbles index 16 unevenly spaced levels.

// | d:2 | nibbles:16 |    level d
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_NL>, B block, u32 v) {
  return {B::template lookup<kNonLinearLevels>(nibbles(block, 2, v)), half(block, 0)};
}

// | d:2 | s, high pairs:2 | s, low nibbles:4 | nibbles:128 |    level d (s − 32)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::IQ4_XS>, B block, u32 v) {
  const u32 j = v / 32;
  const u32 s = bits(block.le32(4), 4 * j, 4) | bits(block.le16(2), 2 * j, 2) << 4;
  return {B::template lookup<kNonLinearLevels>(nibbles(block, 8 + 16 * j, v)), half(block, 0) * as_float(s, 32)};
}

// | e:1 | nibbles:16 |    level 2^(e − 128)
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::MXFP4>, B block, u32 v) {
  const u32 e = block.byte(0);
  const float scale = widen<Type::F32>(e < 2 ? 0x00200000U << e : (e - 1) << 23);  // The first two are subnormal.
  return {.codes = B::template lookup<kFp4Levels>(nibbles(block, 1, v)), .scale = scale, .nan_scale = e == 255};
}

// | an E4M3 scale per 16 values:4 | nibbles, 8 bytes per 16 values:32 |    level scale
template <class B>
GGUF64_FN Strip<B> decode(Tag<Type::NVFP4>, B block, u32 v) {
  const u32 g = v / 16;
  const auto shifted = B::octets(v % 16, [block, g](u32 u) { return le64(block, 4 + 8 * g) >> (4 * (u / 8)); });
  const u32 scale = block.byte(g);
  return {.codes = B::template lookup<kFp4Levels>(byte_bits(shifted, 0, 4)),
          .scale = kNvfp4Scales[scale],
          .nan_scale = (scale & 0x7F) == 0x7F};
}
