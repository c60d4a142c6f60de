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
  if constexpr (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) {  // VQSort aborts on wide pairs there.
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

/// Collects the values that beat the worst one kept, and sorts them whenever they have doubled.
template <class Pair, class Value>
const Pair* select_from_row(const Value* row, const SortSpec spec, Scratch& scratch) {
  constexpr u64 kBatch = 64;
  const u64 enough = 2 * spec.keep + kBatch;
  auto* pairs = scratch.reserve<Pair>(enough + kBatch);
  u64 held = std::min(enough, spec.row_length);
  sort_row<Pair>(row, {held, held, spec.order}, scratch);
  auto worst = static_cast<SortKey<Value>>(key_of(pairs[spec.keep - 1]));
  u64 first = std::exchange(held, spec.keep);
  for (; first < spec.row_length; first += kBatch) {
    const u64 count = std::min(kBatch, spec.row_length - first);
    std::array<SortKey<Value>, kBatch> keys;
    auto least = worst;
    for (u64 i = 0; i < count; ++i) {
      keys[i] = sort_key(row[first + i], spec.order);
      least = keys[i] < least ? keys[i] : least;
    }
    if (least == worst) continue;
    for (u64 i = 0; i < count; ++i) {
      pairs[held] = pack<Pair>(keys[i], first + i);
      held += keys[i] < worst ? 1U : 0U;
    }
    if (held < 2 * spec.keep) continue;
    sort_pairs(pairs, std::exchange(held, spec.keep));
    worst = static_cast<SortKey<Value>>(key_of(pairs[spec.keep - 1]));
  }
  sort_pairs(pairs, held);
  return pairs;
}

template <class Pair, class Value>
void sort_row_by_row(const Job& job) {
  const SortSpec& spec = job.spec;
  for (u64 r = 0; r < job.rows; ++r) {
    const Value* row = static_cast<const Value*>(job.values) + r * spec.row_length;
    const Pair* pairs = spec.keep <= spec.row_length / 8 ? select_from_row<Pair>(row, spec, job.scratch)
                                                         : sort_row<Pair>(row, spec, job.scratch);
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
    if (job.spec.row_length <= kLongestNetworkRow && job.rows > 2) return sort_by_network<Value>(job);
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
