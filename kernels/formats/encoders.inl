// One encoder per writable block type, shared by both backends and included as decoders/all.inl is.
//
// The backend's `L` says how many blocks are encoded side by side: `L::Float`, `L::Int` and `L::Word` are scalars on
// the GPU and vectors on the CPU. It provides `truncate(Float) → Int`, `to_float(Int)`, `word(Int)`, `magnitude(Float)`
// and `half(Float) → Word`. Each operation must round on its own, as in ggml: compile with contraction off.

template <class L>
using Unencoded = std::array<typename L::Float, 32>;

/// A block's bytes: a 2-byte scale, then whole words, of which the last is only half used by types with a minimum.
template <class L, Type T>
struct Encoded {
  typename L::Word scale;
  std::array<typename L::Word, (kBlockBytes<T> - 2 + 3) / 4> rest;
  typename L::Word lost;  ///< Not 0 if the block cannot hold its values.
};

template <class L>
using Codes = std::array<typename L::Int, 32>;

template <class L>
GGUF64_FN typename L::Float peak_of(const Unencoded<L>& x) {
  typename L::Float peak{};
  GGUF64_UNROLL
  for (u32 v = 0; v < 32; ++v) peak = L::magnitude(x[v]) > L::magnitude(peak) ? x[v] : peak;
  return peak;
}

/// 1 / d, or 0 if d is.
template <class Float>
GGUF64_FN Float reciprocal(Float d) {
  return d != 0.0F ? 1.0F / d : Float{};
}

/// Rounds `level(v)` toward zero, to at most `top`. A scale so small that `r` overflowed gives 0, as ggml on x86 does.
template <class L, class Level>
GGUF64_FN Codes<L> codes_of(typename L::Float r, float top, Level level) {
  const auto usable = L::magnitude(r) <= std::numeric_limits<float>::max();
  Codes<L> codes;
  GGUF64_UNROLL
  for (u32 v = 0; v < 32; ++v) {
    const typename L::Float exact = level(v);
    codes[v] = L::truncate(usable ? (exact < top ? exact : typename L::Float{} + top) : typename L::Float{});
  }
  return codes;
}

/// `mask` of codes `v` to `v` + 3, a byte each.
template <class L>
GGUF64_FN typename L::Word four_codes(const Codes<L>& codes, u32 v, u32 mask) {
  return (L::word(codes[v]) & mask) | (L::word(codes[v + 1]) & mask) << 8U | (L::word(codes[v + 2]) & mask) << 16U |
         (L::word(codes[v + 3]) & mask) << 24U;
}

/// Lays out a block as its decoder reads it.
template <class L, Type T>
GGUF64_FN Encoded<L, T> pack(const Unencoded<L>& x, const Codes<L>& codes, typename L::Float d,
                             typename L::Float min = typename L::Float{}) {
  using Word = typename L::Word;
  Encoded<L, T> block{L::half(d), {}, {}};
  constexpr u32 kFifthBits = T == Type::Q5_0 || T == Type::Q5_1 ? 1 : 0;
  GGUF64_UNROLL
  for (u32 v = 0; v < 32; ++v) {
    if (kFifthBits == 1) block.rest[0] |= (L::word(codes[v]) >> 4U & 1U) << v;
    if (T == Type::Q8_0 && v % 4 == 0) block.rest[v / 4] = four_codes<L>(codes, v, 0xFF);
    if (T != Type::Q8_0 && v % 4 == 0)
      block.rest[kFifthBits + v % 16 / 4] |= four_codes<L>(codes, v, 15) << (v / 16 * 4);
  }
  if constexpr (kBlockBytes<T> % 4 == 0) {  // The minimum comes first, and moves the rest up by two bytes.
    Word carried = L::half(min);
    GGUF64_UNROLL
    for (Word& word : block.rest) {
      const Word moved = carried | word << 16U;
      carried = word >> 16U;
      word = moved;
    }
  }
  auto poison = d * 0.0F;  // NaN unless everything is finite.
  GGUF64_UNROLL
  for (u32 v = 0; v < 32; ++v) poison += x[v] * 0.0F;
  const auto largest = L::magnitude(d) > L::magnitude(min) ? L::magnitude(d) : L::magnitude(min);
  block.lost = largest + poison < std::bit_cast<float>(kOverflowBits<Type::F16>) ? Word{} : Word{} + 1U;
  return block;
}

// d = |peak| / 127; codes round half away from zero.
template <class L>
GGUF64_FN auto encode_block(Tag<Type::Q8_0>, const Unencoded<L>& x) {
  constexpr float kBelowHalf = 0.49999997F;  // Adding 0.5 itself would carry 0.49999997 up to 1.
  const auto d = L::magnitude(peak_of<L>(x)) / 127.0F;
  const auto r = reciprocal(d);
  const auto level = [&](u32 v) { return x[v] < 0.0F ? x[v] * r - kBelowHalf : x[v] * r + kBelowHalf; };
  return pack<L, Type::Q8_0>(x, codes_of<L>(r, 127, level), d);
}

// d = peak / −N, for codes from −N to N − 1.
template <class L, Type T>
  requires(T == Type::Q4_0 || T == Type::Q5_0)
GGUF64_FN auto encode_block(Tag<T>, const Unencoded<L>& x) {
  constexpr float kMiddle = T == Type::Q4_0 ? 8 : 16;
  const auto d = peak_of<L>(x) / -kMiddle;
  const auto r = reciprocal(d);
  return pack<L, T>(x, codes_of<L>(r, 2 * kMiddle - 1, [&](u32 v) { return x[v] * r + (kMiddle + 0.5F); }), d);
}

// d = (max − min) / M, for codes from 0 to M.
template <class L, Type T>
  requires(T == Type::Q4_1 || T == Type::Q5_1)
GGUF64_FN auto encode_block(Tag<T>, const Unencoded<L>& x) {
  constexpr float kTop = T == Type::Q4_1 ? 15 : 31;
  auto min = x[0];
  auto max = x[0];
  GGUF64_UNROLL
  for (u32 v = 1; v < 32; ++v) {
    min = x[v] < min ? x[v] : min;
    max = x[v] > max ? x[v] : max;
  }
  const auto d = (max - min) / kTop;
  const auto r = reciprocal(d);
  return pack<L, T>(x, codes_of<L>(r, kTop, [&](u32 v) { return (x[v] - min) * r + 0.5F; }), d, min);
}

/// Bisects levels [First, First + Count) for the one nearest to `target`, the upper on a tie. The result holds
/// 32 × its index + level / 8, so that one selection finds both.
template <u32 First, u32 Count, class Float>
GGUF64_FN Float nearest_level(Float target) {
  if constexpr (Count == 1) {
    constexpr float kBoth = 32.0F * First + kNonLinearLevels[First] / 8.0F;
    return Float{} + kBoth;
  } else {
    constexpr u32 kUpper = First + Count / 2;
    constexpr float kMidpoint = (kNonLinearLevels[kUpper - 1] + kNonLinearLevels[kUpper]) / 2.0F;
    const Float lower = nearest_level<First, Count / 2>(target);
    const Float upper = nearest_level<kUpper, Count / 2>(target);
    return target < kMidpoint ? lower : upper;
  }
}

// peak / −127 chooses the levels; the stored d is then their least-squares scale under weights x², summed in order.
template <class L>
GGUF64_FN auto encode_block(Tag<Type::IQ4_NL>, const Unencoded<L>& x) {
  const auto r = reciprocal(peak_of<L>(x) / -127.0F);
  Codes<L> codes;
  typename L::Float fit{};
  typename L::Float norm{};
  GGUF64_UNROLL
  for (u32 v = 0; v < 32; ++v) {
    const auto both = nearest_level<0, 16>(x[v] * r);
    codes[v] = L::truncate(both * 0.03125F + 0.5F);
    const auto level = (both - L::to_float(codes[v]) * 32.0F) * 8.0F;
    const auto weighted = x[v] * x[v] * level;
    fit += weighted * x[v];
    norm += weighted * level;
  }
  return pack<L, Type::IQ4_NL>(x, codes, norm != 0.0F ? fit / norm : typename L::Float{});
}
