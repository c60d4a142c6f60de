// BLAKE3's compression function, shared by both backends. Include it inside a backend's namespace, after defining
// `add(Word, Word)` and `rotate_right<N>(Word)`. A `Word` is a u32, or a vector of them that hashes a block in each
// lane.

inline constexpr u32 kBlockSize = 64;
inline constexpr u32 kLeafBlocks = Blake3::kLeafBytes / kBlockSize;

inline constexpr u32 kLeafStart = 1;
inline constexpr u32 kLeafEnd = 2;
inline constexpr u32 kParent = 4;
inline constexpr u32 kRoot = 8;

template <class Word>
using State = std::array<Word, 8>;
template <class Word>
using Message = std::array<Word, 16>;

template <class Word>
GGUF64_FN State<Word> initial_state() {
  const Word zero{};
  return {zero + 0x6A09E667U, zero + 0xBB67AE85U, zero + 0x3C6EF372U, zero + 0xA54FF53AU,
          zero + 0x510E527FU, zero + 0x9B05688CU, zero + 0x1F83D9ABU, zero + 0x5BE0CD19U};
}

GGUF64_FN u32 leaf_flags(u32 block, u32 blocks) {
  return (block == 0 ? kLeafStart : 0) | (block + 1 == blocks ? kLeafEnd : 0);
}

/// Half of the mixing function, on the four columns of `v`, or on its diagonals.
template <bool Diagonal, bool SecondHalf, class Word>
GGUF64_FN void mix(Message<Word>& v, const Message<Word>& m) {
  constexpr u32 kSkew = Diagonal ? 1 : 0;
  GGUF64_UNROLL
  for (u32 i = 0; i < 4; ++i) {
    Word& a = v[i];
    Word& b = v[4 + (i + kSkew) % 4];
    Word& c = v[8 + (i + 2 * kSkew) % 4];
    Word& d = v[12 + (i + 3 * kSkew) % 4];
    a = add(add(a, m[8 * kSkew + 2 * i + (SecondHalf ? 1 : 0)]), b);
    d = rotate_right<SecondHalf ? 8 : 16>(d ^ a);
    c = add(c, d);
    b = rotate_right<SecondHalf ? 7 : 12>(b ^ c);
  }
}

template <class Word>
GGUF64_FN void compress(State<Word>& state, Message<Word> m, Word counter_low, Word counter_high, u32 size, u32 flags) {
  const State<Word> iv = initial_state<Word>();
  Message<Word> v{state[0], state[1], state[2], state[3], state[4],    state[5],     state[6],      state[7],
                  iv[0],    iv[1],    iv[2],    iv[3],    counter_low, counter_high, Word{} + size, Word{} + flags};
  GGUF64_UNROLL
  for (u32 round = 0; round < 7; ++round) {
    mix<false, false>(v, m);
    mix<false, true>(v, m);
    mix<true, false>(v, m);
    mix<true, true>(v, m);
    m = {m[2], m[6], m[3], m[10], m[7], m[0], m[4], m[13], m[1], m[11], m[12], m[5], m[9], m[14], m[15], m[8]};
  }
  GGUF64_UNROLL
  for (u32 i = 0; i < 8; ++i) state[i] = v[i] ^ v[i + 8];
}

template <class Word>
GGUF64_FN State<Word> parent_of(const State<Word>& l, const State<Word>& r, u32 flags) {
  State<Word> state = initial_state<Word>();
  compress(state, {l[0], l[1], l[2], l[3], l[4], l[5], l[6], l[7], r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]},
           Word{}, Word{}, kBlockSize, kParent | flags);
  return state;
}
