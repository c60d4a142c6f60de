// A benchmark for each entry point of the kernel library. bench/peers.py times others by the same names.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "bench/harness.hpp"

namespace gguf64::bench {
namespace {

using enum Type;
using testing::exact_values;
using testing::rounded;
using testing::Sample;
using testing::sample_of;
using testing::types_where;

Timed conversion(Bench& bench, const Array& pattern, const Array& expected, float factor = 1) {
  Values values = bench.input(pattern, stream_values(bench.backend()));
  values.factor = factor;
  const Type to = expected.type;
  void* out = bench.output(to, values.count);
  const auto call = [&bench, values, to, out] { bench.backend().convert(values, to, out); };
  call();
  bench.verify(out, to, values.count, [&](u64 first, u64 count) { return expected.cycled(count, first); });
  return {call, values.count, values.bytes() + bytes_of(to, values.count)};
}

Array on_cpu(const Array& array, Type to) {
  Array result{to, testing::Bytes(bytes_of(to, array.count()))};
  Backend::cpu().convert(array.values(), to, result.bytes.data());
  return result;
}

struct Permuted {
  Type from;
  Type to;
  Shape shape;
  std::vector<u64> order;
};

Timed permutation(Bench& bench, const Permuted& job) {
  const Layout dense = Layout::dense(job.shape);
  Layout layout;
  for (const u64 axis : job.order) layout.axes.push_back(dense.axes[axis]);
  const Array pattern = sample_of(job.from).stored.cycled(2039);
  const Values values = bench.input(pattern, layout.count());
  void* out = bench.output(job.to, values.count);
  const auto call = [&bench, values, layout, to = job.to, out] { bench.backend().copy(values, layout, to, out); };
  call();
  const std::vector<Exact> source = exact_values(pattern);
  bench.verify(out, job.to, values.count, [&](u64 first, u64 count) {
    std::vector<Exact> expected(count);
    for (u64 i = 0; i < count; ++i) expected[i] = source[layout.index_of(first + i) % source.size()];
    return rounded(expected, job.to);
  });
  return {call, values.count, values.bytes() + bytes_of(job.to, values.count)};
}

/// The best few of a row, or a stretch in its middle, are in order.
void verify_row(Bench& bench, const float* row, const SortSpec& spec, const void* indices) {
  const u64 window = std::min<u64>(spec.keep, 16 * kKiB);
  const std::vector<u32> order = bench.read(indices, I32, (spec.keep - window) / 2, window).as<u32>();
  const auto rank = [&](u32 index) { return std::pair(spec.order.descending ? -row[index] : row[index], index); };
  require(std::ranges::adjacent_find(order, std::ranges::greater_equal{}, rank) == order.end());
  const auto better = std::count_if(
      row, row + spec.row_length, [&](const float& key) { return rank(narrow<u32>(&key - row)) < rank(order.back()); });
  require(std::cmp_equal(better + 1, (spec.keep - window) / 2 + window));
}

Timed sorting(Bench& bench, u64 all_keys, const SortSpec& spec) {
  const Array& keys = random_floats(all_keys);
  const u64 rows = all_keys / spec.row_length;
  const Values values = bench.input(keys, rows * spec.row_length);
  void* out = bench.output(I32, rows * spec.keep);
  const auto call = [&bench, values, spec, out] { bench.backend().argsort(values, spec, out); };
  call();
  const auto* last_row =
      static_cast<const float*>(keys.values().part((rows - 1) * spec.row_length, spec.row_length).data);
  verify_row(bench, last_row, spec, offset_by(out, bytes_of(I32, (rows - 1) * spec.keep)));
  return {call, values.count, values.bytes() + bytes_of(I32, rows * spec.keep)};
}

u64 reduced_values(Backend& backend) { return backend.is_host() ? kMiB : stream_values(backend); }

Timed hashing(Bench& bench, Type type) {
  const Values values = bench.input(sample_of(type).stored, reduced_values(bench.backend()));
  constexpr u64 kChecked = 128 * kKiB;
  require(bench.backend().digest(values.part(0, kChecked), F32) ==
          Blake3::of(sample_of(type).decoded.cycled(kChecked).bytes));
  return {[&bench, values] { bench.backend().digest(values, F32); }, values.count, values.bytes()};
}

Timed summarizing(Bench& bench, Type type) {
  const Values values = bench.input(sample_of(type).stored, reduced_values(bench.backend()));
  require(bench.backend().summarize(values).max == std::ranges::max(exact_values(sample_of(type).decoded)));
  return {[&bench, values] { bench.backend().summarize(values); }, values.count, values.bytes()};
}

Timed scanning(Bench& bench, Type type) {
  const Values values = bench.input(sample_of(type).stored, reduced_values(bench.backend()));
  require(bench.backend().find_non_finite(values).count == 0);
  return {[&bench, values] { bench.backend().find_non_finite(values); }, values.count, values.bytes()};
}

Timed comparing(Bench& bench, Type type) {
  const Values a = bench.input(sample_of(type).stored, reduced_values(bench.backend()));
  const Values b = bench.input(on_cpu(sample_of(type).stored, F16), a.count);
  require(bench.backend().compare(a, b).relative() < 1e-3L);
  return {[&bench, a, b] { bench.backend().compare(a, b); }, a.count, a.bytes() + b.bytes()};
}

}  // namespace

void add_conversions(Backend& backend) {
  for (const Type type : types_where(has_f32_values)) {
    for (const Type to : types_where(is_float)) {
      if (type == to) continue;
      add(fmt::format("{}/{}/{}", is_quantized(type) ? "decode" : "cast", name_of(type), name_of(to)), backend,
          [=](Bench& bench) {
            const Sample sample = timed_sample(type);
            return conversion(bench, sample.stored, rounded(exact_values(sample.decoded), to));
          });
    }
  }
  for (const Type type : {F8_E4M3, NVFP4, Q8_0}) {
    add(fmt::format("scaled/{}/BF16", name_of(type)), backend, [=](Bench& bench) {
      constexpr float kFactor = 0.25F;
      std::vector<Exact> scaled = exact_values(sample_of(type).decoded);
      for (Exact& value : scaled) value *= kFactor;
      return conversion(bench, sample_of(type).stored, rounded(scaled, BF16), kFactor);
    });
  }
  for (const Type to : types_where(has_encoder)) {
    add(fmt::format("encode/{}", name_of(to)), backend, [=](Bench& bench) {
      const Array& input = random_floats(32 * kKiB);
      return conversion(bench, input, on_cpu(input, to));
    });
  }
}

void add_permutations(Backend& backend) {
  const std::vector<Permuted> for_cpu{{F32, F32, {4096, 4096}, {1, 0}},
                                      {F16, F16, {4096, 4096}, {1, 0}},
                                      {F32, F32, {3001, 5003}, {1, 0}},
                                      {F32, F32, {256, 256, 256}, {2, 1, 0}}};
  const std::vector<Permuted> for_gpu{{F32, F32, {16384, 32768}, {1, 0}},      {F16, F16, {16384, 32768}, {1, 0}},
                                      {F32, F16, {16384, 32768}, {1, 0}},      {F16, F16, {2048, 1024, 256}, {1, 0, 2}},
                                      {F16, F16, {128, 64, 65536}, {0, 2, 1}}, {F32, F32, {2048, 1024, 256}, {2, 1, 0}},
                                      {F32, F32, {16381, 32771}, {1, 0}}};
  for (const Permuted& job : backend.is_host() ? for_cpu : for_gpu) {
    add(fmt::format("permute/{}/{}/{}/{}", name_of(job.from), name_of(job.to), shape_text(job.shape),
                    fmt::join(job.order, ",")),
        backend, [=](Bench& bench) { return permutation(bench, job); });
  }
}

void add_sorts(Backend& backend) {
  const u64 keys = backend.is_host() ? kMiB : 128 * kMiB;
  for (const u64 length : Shape{8, 32, 60, 128, 172, 256, 300, 512, 600, 1024, 1025, 2048, 4096, 11008, 14336, 28672,
                                50257, 151936, keys}) {
    add(fmt::format("argsort/{}", length), backend,
        [=](Bench& bench) { return sorting(bench, keys, {length, length}); });
    if (length == 8) continue;
    add(fmt::format("top8/{}", length), backend,
        [=](Bench& bench) { return sorting(bench, keys, {length, 8, {.descending = true}}); });
  }
}

void add_reductions(Backend& backend) {
  for (const auto& [name, prepare] : {std::make_pair("hash", &hashing), {"summarize", &summarizing}}) {
    for (const Type type : types_where(has_f32_values)) {
      add(fmt::format("{}/{}", name, name_of(type)), backend,
          [type, run = prepare](Bench& bench) { return run(bench, type); });
    }
  }
  for (const Type type : {BF16, Q8_0, Q4_K}) {
    add(fmt::format("scan/{}", name_of(type)), backend, [=](Bench& bench) { return scanning(bench, type); });
    add(fmt::format("compare/{}/F16", name_of(type)), backend, [=](Bench& bench) { return comparing(bench, type); });
  }
}

}  // namespace gguf64::bench
