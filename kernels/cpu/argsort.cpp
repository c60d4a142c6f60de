// Stable argsort. Each key is packed with its index, so that pairs are unique and any sort of them is stable.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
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

struct Job {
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
void sort_pairs(Pair* pairs, u64 count) {
  // VQSort makes a system call for its seed each time, and aborts on wide pairs without vectors.
  if (count <= 64 || HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) {
    std::sort(pairs, pairs + count);
  } else {
    static thread_local const hwy::Sorter sorter;
    sorter(pairs, count, hwy::SortAscending{});
  }
}

template <class Index, class Pair>
void write_indices(const Pair* HWY_RESTRICT pairs, u64 count, Index* HWY_RESTRICT out) {
  for (u64 i = 0; i < count; ++i) out[i] = static_cast<Index>(index_of(pairs[i]));
}

/// Pairs are held as positive doubles, whose minimum and maximum are one instruction on every target.
template <class Value>
void sort_by_network(const Job& job) {
  constexpr u64 kNormal = u64{1} << 62;
  const hn::ScalableTag<double> d;
  constexpr u64 kRows = hn::MaxLanes(d);
  const u64 length = job.spec.row_length;
  const u64 keep = job.spec.keep;
  const Order order = job.spec.order;

  std::vector<std::pair<u32, u32>> network;
  for_each_comparator(narrow<u32>(length), [&](u32 i, u32 j) { network.emplace_back(i * kRows, j * kRows); });
  // Several sets of rows at a time keep the loops long where the rows are short.
  const u64 batch = kRows * std::max<u64>(1, 128 / length);
  auto* HWY_RESTRICT pairs = job.scratch.reserve<double>(2 * batch * length);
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

  for (u64 first = 0; first < job.rows; first += batch) {
    const u64 rows = std::min(batch, job.rows - first);
    const Value* HWY_RESTRICT values = static_cast<const Value*>(job.values) + first * length;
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
    i32* HWY_RESTRICT out = static_cast<i32*>(job.indices) + first * keep;
    for (u64 i = 0; i < rows * keep; ++i) out[i] = static_cast<u16>(std::bit_cast<u64>(pairs[kept[i]]));
  }
}

template <class Pair, class Value>
const Pair* sort_row(const Value* HWY_RESTRICT row, const SortSpec spec, Scratch& scratch) {
  auto* HWY_RESTRICT pairs = scratch.reserve<Pair>(spec.row_length);
  for (u64 i = 0; i < spec.row_length; ++i) pairs[i] = pack<Pair>(sort_key(row[i], spec.order), i);
  sort_pairs(pairs, spec.row_length);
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

/// Collects the values within a limit, and tightens it whenever they have piled up.
template <class Pair, class Value>
const Pair* select_from_row(const Value* HWY_RESTRICT row, const SortSpec spec, Scratch& scratch) {
  const u64 enough = 2 * spec.keep + 16;
  auto* pairs = scratch.reserve<Pair>(enough + kBatch);
  auto limit = first_limit(row, spec);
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
    sort_pairs(pairs, std::exchange(held, spec.keep));
    limit = static_cast<SortKey<Value>>(key_of(pairs[spec.keep - 1]));
    if (limit-- == 0) break;  // A later value must be strictly better.
  }
  sort_pairs(pairs, held);
  return pairs;
}

bool is_selection(const SortSpec& spec) { return spec.row_length >= 2 * kBatch && spec.keep <= spec.row_length / 8; }

template <class Pair, class Value>
void sort_row_by_row(const Job& job) {
  const SortSpec& spec = job.spec;
  for (u64 r = 0; r < job.rows; ++r) {
    const Value* row = static_cast<const Value*>(job.values) + r * spec.row_length;
    const Pair* pairs =
        is_selection(spec) ? select_from_row<Pair>(row, spec, job.scratch) : sort_row<Pair>(row, spec, job.scratch);
    if (spec.index_type() == Type::I32) {
      write_indices(pairs, spec.keep, static_cast<i32*>(job.indices) + r * spec.keep);
    } else {
      write_indices(pairs, spec.keep, static_cast<i64*>(job.indices) + r * spec.keep);
    }
  }
}

template <class Value>
void sort_rows(const Job& job) {
  if constexpr (sizeof(Value) == 4) {
    if (job.spec.row_length <= kLongestNetworkRow && job.rows > 2 && !is_selection(job.spec))
      return sort_by_network<Value>(job);
    if (job.spec.row_length <= u64{1} << 32) return sort_row_by_row<u64, Value>(job);
  }
  sort_row_by_row<hwy::uint128_t, Value>(job);
}

void argsort(const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  void (*kernel)(const Job&) = nullptr;
  visit_sortable(values.type, [&]<class Value>(Value) { kernel = sort_rows<Value>; });
  kernel({values.data, values.count / spec.row_length, spec, indices, scratch});
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(argsort);

void argsort(const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(argsort)(values, spec, indices, scratch);
}

}  // namespace gguf64::cpu
#endif
