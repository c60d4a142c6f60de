// Stable argsort. Each key is packed with its index, so that pairs are unique and any sort of them is stable.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/formats/sorting_network.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/argsort.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Up to here, a network that sorts a row in each lane beats VQSort.
constexpr u64 kLongestNetworkRow = 512;

struct Sorting {
  const void* values;
  u64 rows;
  SortSpec spec;
  void* indices;
  Scratch& scratch;
};

template <class Pair>
HWY_INLINE Pair pack(u64 key, u64 index) {
  if constexpr (sizeof(Pair) == 8) {
    return key << 32 | index;
  } else {
    return {.lo = index, .hi = key};
  }
}
HWY_INLINE u64 key_of(u64 pair) { return pair >> 32; }
HWY_INLINE u64 key_of(hwy::uint128_t pair) { return pair.hi; }
HWY_INLINE u64 index_of(u64 pair) { return pair & 0xFFFFFFFF; }
HWY_INLINE u64 index_of(hwy::uint128_t pair) { return pair.lo; }

template <class Pair>
void sort_all(Pair* pairs, u64 count) {
  // VQSort makes a system call for its seed each time, and aborts on wide pairs without vectors.
  if (count <= 64 || HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) {
    std::sort(pairs, pairs + count);
  } else {
    static thread_local const hwy::Sorter sorter;
    sorter(pairs, count, hwy::SortAscending{});
  }
}

/// Below this many, sorting them is quicker than sampling.
constexpr u64 kLeastSampled = 256;

/// Takes its bound from a sample, which is far quicker than finding the exact one. Pairs are unique, so ties cannot
/// crowd it.
template <class Pair>
Culled cull(Pair* pairs, u64 count, u64 keep) {
  const auto culled = [](u64 kept, Pair bound) { return Culled{kept, {key_of(bound), index_of(bound)}}; };
  if (count < kLeastSampled) {
    sort_all(pairs, count);
    return culled(keep, pairs[keep - 1]);
  }
  alignas(64) std::array<Pair, 1024> sample;
  const u64 sampled = std::min<u64>(sample.size(), count / 16);
  for (u64 i = 0; i < sampled; ++i) sample[i] = pairs[i * (count / sampled)];
  sort_all(sample.data(), sampled);
  const auto margin = static_cast<u64>(std::sqrt(static_cast<double>(sampled)));  // Two standard deviations.
  const Pair bound = sample[std::min(sampled - 1, keep / (count / sampled) + margin)];

  u64 within = 0;
  for (u64 i = 0; i < count; ++i) within += bound < pairs[i] ? 0U : 1U;
  const bool drops_enough = within <= count - divide_up(count - keep, 4);
  if (within < keep || !drops_enough) {
    std::nth_element(pairs, pairs + keep - 1, pairs + count);
    return culled(keep, pairs[keep - 1]);
  }
  u64 kept = 0;
  for (u64 i = 0; i < count; ++i) {
    const Pair pair = pairs[i];
    pairs[kept] = pair;
    kept += bound < pair ? 0U : 1U;
  }
  return culled(kept, bound);
}

template <class Index, class Pair>
void write_indices(const Pair* HWY_RESTRICT pairs, u64 count, Index* HWY_RESTRICT out) {
  for (u64 i = 0; i < count; ++i) out[i] = static_cast<Index>(index_of(pairs[i]));
}

/// Pairs are held as positive doubles, whose minimum and maximum are one instruction on every target.
template <class Value>
void sort_by_network(const Sorting& sorting) {
  constexpr u64 kNormal = u64{1} << 62;
  const hn::ScalableTag<double> d;
  constexpr u64 kRows = hn::MaxLanes(d);
  const u64 length = sorting.spec.row_length;
  const u64 keep = sorting.spec.keep;
  const Order order = sorting.spec.order;

  std::vector<std::pair<u32, u32>> network;
  for_each_comparator(narrow<u32>(length), [&](u32 i, u32 j) { network.emplace_back(i * kRows, j * kRows); });
  // Several sets of rows at a time keep the loops long where the rows are short.
  const u64 batch = kRows * std::max<u64>(1, 128 / length);
  auto* HWY_RESTRICT pairs = sorting.scratch.reserve<double>(2 * batch * length);
  auto* HWY_RESTRICT keys = pairs + batch * length;
  std::vector<u32> places(batch * length);  // Where each value of a batch goes among the pairs.
  std::vector<u32> columns(batch * length);
  std::vector<u32> kept;
  for (u64 i = 0; i < places.size(); ++i) {
    const u64 row = i / length;
    columns[i] = narrow<u32>(i % length);
    places[i] = narrow<u32>((row / kRows * length + columns[i]) * kRows + row % kRows);
    if (columns[i] < keep) kept.push_back(places[i]);
  }
  std::fill_n(pairs, batch * length, 0.0);

  for (u64 first = 0; first < sorting.rows; first += batch) {
    const u64 rows = std::min(batch, sorting.rows - first);
    const Value* HWY_RESTRICT values = static_cast<const Value*>(sorting.values) + first * length;
    for (u64 i = 0; i < rows * length; ++i) {
      keys[i] = std::bit_cast<double>(kNormal | u64{sort_key(values[i], order)} << 16 | columns[i]);
    }
    for (u64 i = 0; i < rows * length; ++i) pairs[places[i]] = keys[i];
    for (double* set = pairs; set < pairs + rows * length; set += kRows * length) {
      for (const auto& [i, j] : network) {
        const auto a = hn::Load(d, set + i);
        const auto b = hn::Load(d, set + j);
        hn::Store(hn::Min(a, b), d, set + i);
        hn::Store(hn::Max(a, b), d, set + j);
      }
    }
    i32* HWY_RESTRICT out = static_cast<i32*>(sorting.indices) + first * keep;
    for (u64 i = 0; i < rows * keep; ++i) out[i] = static_cast<u16>(std::bit_cast<u64>(pairs[kept[i]]));
  }
}

template <class Pair, class Value>
const Pair* sort_row(const Value* HWY_RESTRICT row, const SortSpec spec, Scratch& scratch) {
  auto* HWY_RESTRICT pairs = scratch.reserve<Pair>(spec.row_length);
  for (u64 i = 0; i < spec.row_length; ++i) pairs[i] = pack<Pair>(sort_key(row[i], spec.order), i);
  sort_all(pairs, spec.row_length);
  return pairs;
}

/// A key that at least `spec.keep` of the row's reach. The best of each stride of its start are different values, and
/// few others beat them.
template <class Value>
SortKey<Value> first_limit(const Value* HWY_RESTRICT row, const SortSpec spec) {
  using Key = SortKey<Value>;
  constexpr u64 kStrides = 32;
  constexpr u64 kSampled = 4096;
  std::array<Key, kStrides> best;
  best.fill(~Key{0});
  if (spec.keep > kStrides) return best[0];
  for (u64 first = 0; first + kStrides <= std::min(kSampled, spec.row_length); first += kStrides) {
    for (u64 i = 0; i < kStrides; ++i) best[i] = std::min(best[i], sort_key(row[first + i], spec.order));
  }
  std::array<Key, kStrides> ranks{};
  for (const Key other : best) {
    for (u64 i = 0; i < kStrides; ++i) ranks[i] += other < best[i] ? 1U : 0U;
  }
  Key limit = 0;
  for (u64 i = 0; i < kStrides; ++i)
    limit = std::max(limit, best[i] & (ranks[i] < static_cast<Key>(spec.keep) ? ~Key{0} : 0));
  return limit;
}

constexpr u64 kBatch = 64;

/// A bit for each key that is at most `limit`.
template <class Key>
HWY_INLINE u64 within(const std::array<Key, kBatch>& keys, Key limit) {
  const hn::ScalableTag<Key> d;
  u64 beyond = 0;
  for (u64 i = 0; i < kBatch; i += hn::Lanes(d)) {
    u64 bits = 0;
    hn::StoreMaskBits(d, hn::Gt(hn::LoadU(d, &keys[i]), hn::Set(d, limit)), offset_by(&bits, 0));
    beyond |= bits << i;
  }
  return ~beyond;
}

/// Collects the values within a limit, and tightens it whenever they have piled up. They come in no order.
template <class Pair, class Value>
std::span<Pair> sift(const Value* HWY_RESTRICT row, const SortSpec spec, u64 given_limit, Scratch& scratch) {
  const u64 enough = 2 * spec.keep + 16;
  auto* pairs = scratch.reserve<Pair>(std::min(enough, spec.row_length) + kBatch);
  auto limit = static_cast<SortKey<Value>>(std::min<u64>(given_limit, first_limit(row, spec)));
  u64 held = 0;
  std::array<SortKey<Value>, kBatch> keys{};
  for (u64 first = 0; first < spec.row_length; first += kBatch) {
    const u64 count = std::min(kBatch, spec.row_length - first);
    for (u64 i = 0; i < count; ++i) keys[i] = sort_key(row[first + i], spec.order);
    for (u64 bits = within(keys, limit) & ~u64{0} >> (kBatch - count); bits != 0; bits &= bits - 1) {
      const auto i = static_cast<u64>(std::countr_zero(bits));
      pairs[held++] = pack<Pair>(keys[i], first + i);
    }
    if (held < enough) continue;
    const Culled culled = cull(pairs, held, spec.keep);
    held = culled.count;
    limit = static_cast<SortKey<Value>>(culled.bound.key);
    if (limit-- == 0) break;  // A later value must be strictly better.
  }
  const bool repays_culling = held >= kLeastSampled && held > spec.keep;
  return {pairs, repays_culling ? cull(pairs, held, spec.keep).count : held};
}

template <class Pair, class Value>
const Pair* select_from_row(const Value* row, const SortSpec spec, Scratch& scratch) {
  const std::span<Pair> pairs = sift<Pair>(row, spec, kNoLimit, scratch);
  sort_all(pairs.data(), pairs.size());
  return pairs.data();
}

bool is_selection(const SortSpec& spec) { return spec.row_length >= 2 * kBatch && spec.keep <= spec.row_length / 8; }

template <class Pair, class Value>
void sort_row_by_row(const Sorting& sorting) {
  const SortSpec& spec = sorting.spec;
  for (u64 r = 0; r < sorting.rows; ++r) {
    const Value* row = static_cast<const Value*>(sorting.values) + r * spec.row_length;
    const Pair* pairs = is_selection(spec) ? select_from_row<Pair>(row, spec, sorting.scratch)
                                           : sort_row<Pair>(row, spec, sorting.scratch);
    if (spec.index_type() == Type::I32) {
      write_indices(pairs, spec.keep, static_cast<i32*>(sorting.indices) + r * spec.keep);
    } else {
      write_indices(pairs, spec.keep, static_cast<i64*>(sorting.indices) + r * spec.keep);
    }
  }
}

template <class Value>
void sort_rows(const Sorting& sorting) {
  if constexpr (sizeof(Value) == 4) {
    if (sorting.spec.row_length <= kLongestNetworkRow && sorting.rows > 2 && !is_selection(sorting.spec))
      return sort_by_network<Value>(sorting);
    if (sorting.spec.row_length <= u64{1} << 32) return sort_row_by_row<u64, Value>(sorting);
  }
  sort_row_by_row<hwy::uint128_t, Value>(sorting);
}

void argsort(const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  void (*kernel)(const Sorting&) = nullptr;
  visit_sortable(values.type, [&]<class Value>(Value) { kernel = sort_rows<Value>; });
  kernel({values.data, values.count / spec.row_length, spec, indices, scratch});
}

template <class Pair, class Value>
std::vector<Ranked> ranked(const Values& row, const SortSpec& spec, u64 limit, Scratch& scratch) {
  const std::span<Pair> pairs = sift<Pair>(static_cast<const Value*>(row.data), spec, limit, scratch);
  std::vector<Ranked> result(pairs.size());
  for (u64 i = 0; i < pairs.size(); ++i) result[i] = {key_of(pairs[i]), index_of(pairs[i])};
  return result;
}

std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit, Scratch& scratch) {
  std::vector<Ranked> (*kernel)(const Values&, const SortSpec&, u64, Scratch&) = nullptr;
  visit_sortable(row.type, [&]<class Value>(Value) {
    kernel = ranked<hwy::uint128_t, Value>;
    if constexpr (sizeof(Value) == 4) {
      if (spec.pair_bytes(row.type) == sizeof(u64)) kernel = ranked<u64, Value>;
    }
  });
  return kernel(row, spec, limit, scratch);
}

void sort_pairs(Pairs pairs) {
  if (pairs.wide) return sort_all(static_cast<hwy::uint128_t*>(pairs.words), pairs.count);
  sort_all(static_cast<u64*>(pairs.words), pairs.count);
}

Culled cull_pairs(Pairs pairs, u64 keep) {
  return pairs.wide ? cull(static_cast<hwy::uint128_t*>(pairs.words), pairs.count, keep)
                    : cull(static_cast<u64*>(pairs.words), pairs.count, keep);
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(argsort);
HWY_EXPORT(contenders);
HWY_EXPORT(sort_pairs);
HWY_EXPORT(cull_pairs);

std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit, Scratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(contenders)(row, spec, limit, scratch);
}

void sort_pairs(Pairs pairs) { HWY_DYNAMIC_DISPATCH(sort_pairs)(pairs); }
Culled cull_pairs(Pairs pairs, u64 keep) { return HWY_DYNAMIC_DISPATCH(cull_pairs)(pairs, keep); }

void argsort(const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(argsort)(values, spec, indices, scratch);
}

}  // namespace gguf64::cpu
#endif
