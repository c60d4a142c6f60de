// The compiler's own vectors, for the code shared with the GPU and for shuffles of any width. Include it inside a
// Highway target's namespace.

namespace hn = hwy::HWY_NAMESPACE;

template <class T, u32 Lanes>
struct VectorOf {
  using Type __attribute__((vector_size(Lanes * sizeof(T)))) = T;
};
template <class T, u32 Lanes>
using Vector = typename VectorOf<T, Lanes>::Type;

/// The 32-bit lanes of a register.
inline constexpr u32 kLanes = HWY_MAX_BYTES < 32 || HWY_TARGET == HWY_SCALAR ? 4 : HWY_LANES(u32);

/// Highway's portable half-precision conversions are not exact, so those targets convert value by value.
inline constexpr bool kVectorHalves = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

template <class V>
HWY_INLINE V load_vector(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof(V));
  return vector;
}

template <class To, class From>
HWY_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return load_vector<To>(&from);
}

/// Swaps the odd runs of `Width` lanes in `a` with the even runs in `b`.
template <u32 Width, class V, u32... Lane>
HWY_INLINE void swap_runs(V& a, V& b, std::integer_sequence<u32, Lane...> /*lanes*/) {
  constexpr u32 kCount = sizeof...(Lane);
  const V evens = __builtin_shufflevector(a, b, ((Lane & Width) == 0 ? Lane : kCount + Lane - Width)...);
  b = __builtin_shufflevector(a, b, ((Lane & Width) == 0 ? Lane + Width : kCount + Lane)...);
  a = evens;
}

/// Transposes the square of `Count` vectors at `rows`.
template <u32 Count, u32 Width = Count / 2, class V>
HWY_INLINE void transpose(V* rows) {
  GGUF64_UNROLL
  for (u32 row = 0; row < Count; ++row) {
    if ((row & Width) == 0) swap_runs<Width>(rows[row], rows[row + Width], std::make_integer_sequence<u32, Count>{});
  }
  if constexpr (Width > 1) transpose<Count, Width / 2>(rows);
}

/// Reads a record of `Count` 32-bit fields for each lane, from `record(lane)`: vector i gets every field i.
template <class V, u32 Count, class Record>
HWY_INLINE std::array<V, Count> load_columns(Record record) {
  std::array<V, Count> columns;
  GGUF64_UNROLL
  for (u32 first = 0; first < Count; first += kLanes) {
    GGUF64_UNROLL
    for (u32 lane = 0; lane < kLanes; ++lane)
      columns[first + lane] = load_vector<V>(offset_by(record(lane), u64{4} * first));
    transpose<kLanes>(&columns[first]);
  }
  return columns;
}
