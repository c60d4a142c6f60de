#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/backend_test.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Reduce);

void expect_close(Exact actual, Exact expected, Exact magnitude) {
  EXPECT_LE(std::abs(actual - expected), 1e-9L * magnitude);
}

void expect_summary(const Summary& actual, std::vector<Exact> values) {
  EXPECT_EQ(actual.count, values.size());
  EXPECT_EQ(actual.zeros, std::ranges::count(values, 0));
  EXPECT_EQ(actual.nans, std::erase_if(values, [](Exact value) { return std::isnan(value); }));
  EXPECT_EQ(actual.infs, std::erase_if(values, [](Exact value) { return std::isinf(value); }));
  EXPECT_EQ(actual.min, std::ranges::min(values));
  EXPECT_EQ(actual.max, std::ranges::max(values));
  const Exact squares = std::inner_product(values.begin(), values.end(), values.begin(), Exact{0});
  const Exact magnitudes = std::accumulate(values.begin(), values.end(), Exact{0},
                                           [](Exact sum, Exact value) { return sum + std::abs(value); });
  expect_close(actual.sum, std::accumulate(values.begin(), values.end(), Exact{0}), magnitudes);
  expect_close(actual.squares, squares, squares);
}

TEST_P(Reduce, SummarizesEveryType) {
  for (const TypeInfo& type : kTypes) {
    SCOPED_TRACE(type.name);
    const Sample& sample = sample_of(type.type);
    const u64 count = 32768 + type.block_values;
    expect_summary(backend().summarize(upload(sample.stored.cycled(count))),
                   exact_values(sample.decoded.cycled(count)));
  }
}

TEST_P(Reduce, SummarizesExtremeScales) {
  const Model edges(data_path("vectors/edges.gguf"));
  for (const Tensor& tensor : edges.tensors()) {
    SCOPED_TRACE(tensor.name);
    const Array stored = stored_array(tensor);
    expect_summary(backend().summarize(upload(stored)), exact_values(converted(stored, F32)));
  }
}

TEST_P(Reduce, PutsNegativeZeroBelowZero) {
  for (const Exact common : {0.0L, -0.0L}) {
    std::vector<Exact> values(4096, common);
    values[1234] = -common;
    const Summary summary = backend().summarize(upload(rounded(values, F32)));
    EXPECT_TRUE(std::signbit(summary.min));
    EXPECT_FALSE(std::signbit(summary.max));
  }
}

/// The first block of the type's vector of extremes that holds a NaN or an infinity, or a scale that means NaN.
Array faulty_block(Type type, const std::vector<Exact>& decoded) {
  Array block = sample_of(type).stored.cycled(info(type).block_values);
  if (type == NVFP4 || type == MXFP4) {
    block.bytes[0] = 0xFF;
    return block;
  }
  const auto fault = std::ranges::find_if(decoded, [](Exact value) { return !std::isfinite(value); });
  return vector_tensor("edges", name_of(type))
      .cycled(block.count(), round_down(narrow<u64>(fault - decoded.begin()), block.count()));
}

TEST_P(Reduce, LocatesOneBadScaleInEachBlockType) {
  std::mt19937_64 random(1);
  for (const Type type : types_where(is_ggml_block)) {
    SCOPED_TRACE(name_of(type));
    Array stored = sample_of(type).stored.cycled(u64{256} * 400);
    EXPECT_EQ(backend().find_non_finite(upload(stored)).count, 0);

    const Array bad = faulty_block(type, exact_values(converted(vector_tensor("edges", name_of(type)), F32)));
    const u64 first = round_down(random() % stored.count(), bad.count());
    std::ranges::copy(bad.bytes, &stored.bytes[bytes_of(type, first)]);
    const Tally tally = backend().find_non_finite(upload(stored));
    EXPECT_EQ(tally.first, first);
    EXPECT_EQ(tally.count, type == NVFP4 ? 16 : bad.count());
  }
}

TEST_P(Reduce, LocatesNonFinitePlainValues) {
  for (const Type type : {F32, F16, BF16, F64}) {
    std::vector<Exact> values(70001, 1);
    values[4097] = -INFINITY;
    values.back() = NAN;
    const Tally tally = backend().find_non_finite(upload(rounded(values, type)));
    EXPECT_EQ(tally.count, 2);
    EXPECT_EQ(tally.first, 4097);
  }
}

TEST_P(Reduce, LocatesF8E4m3sNans) {
  Array stored = sample_of(F8_E4M3).stored.cycled(70002);
  stored.bytes[4097] = 0xFF;
  stored.bytes.back() = 0x7F;
  const Tally tally = backend().find_non_finite(upload(stored));
  EXPECT_EQ(tally.count, 2);
  EXPECT_EQ(tally.first, 4097);
}

TEST_P(Reduce, ComparesAcrossTypes) {
  constexpr u64 kCount = 70144;
  const std::vector<Exact> a = exact_values(sample_of(Q4_K).decoded.cycled(kCount));
  const Values blocks = upload(sample_of(Q4_K).stored.cycled(kCount));
  EXPECT_EQ(backend().compare(blocks, upload(rounded(a, F32))).unequal.count, 0);

  for (const Type type : {F32, F64}) {
    std::vector<Exact> b = a;
    b[66000] = 0x1p100L;
    b[67000] = NAN;
    b[69000] = -INFINITY;
    const Difference difference =
        backend().compare(upload(sample_of(Q4_K).stored.cycled(kCount)), upload(rounded(b, type)));
    EXPECT_EQ(difference.unequal.count, 3);
    EXPECT_EQ(difference.unequal.first, 66000);
    EXPECT_EQ(difference.unequal_non_finite, 2);
    EXPECT_EQ(difference.pairs, kCount - 2);
    expect_close(difference.max_abs, 0x1p100L, 0x1p100L);
    expect_close(difference.error_squares, 0x1p200L, 0x1p200L);
  }
}

TEST_P(Reduce, CountsNanAsEqualToNan) {
  const Array a = rounded({NAN, 0.0L, INFINITY}, F32).cycled(96);
  const Array b = rounded({NAN, -0.0L, INFINITY}, F16).cycled(96);
  EXPECT_EQ(backend().compare(upload(a), upload(b)).unequal.count, 0);
}

TEST_P(Reduce, CountsFiniteValuesIntoBins) {
  Histogram histogram{0, 64};
  backend().count_bins(upload(rounded({0, 0.5, 1, 63.5, 64, NAN, INFINITY}, F16).cycled(70000)), histogram);
  std::array<u64, Histogram::kBins> expected{20000, 10000};
  expected.back() = 20000;
  EXPECT_EQ(histogram.counts, expected);
}

}  // namespace
}  // namespace gguf64::testing
