#include <cmath>
#include <numeric>
#include <random>

#include "inspect/manifest.hpp"
#include "io/text_file.hpp"
#include "tests/support/backend_test.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Convert);

Array expected_as(const Array& decoded, Type to) { return rounded(exact_values(decoded), to); }

TEST_P(Convert, GivesGgmlsValuesAroundEveryTileEdge) {
  for (const Type type : types_where(has_f32_values)) {
    const Sample& sample = sample_of(type);
    const u64 block = info(type).block_values;
    for (const Type to : {F32, F16, BF16}) {
      const Array expected = type == to ? sample.stored : expected_as(sample.decoded, to);
      for (const u64 edge : {block, u64{2048}, u64{8192}, u64{65536}}) {
        for (const u64 count : {edge - block, edge, edge + block}) {
          ASSERT_TRUE(same(converted(sample.stored.cycled(count), to), expected.cycled(count))) << name_of(type);
        }
      }
    }
  }
}

TEST_P(Convert, TakesUnalignedPointers) {
  for (const Type type : types_where(has_f32_values)) {
    const Sample& sample = sample_of(type);
    const u64 skew = is_block(type) ? 3 : info(type).block_bytes;
    for (const Type to : {F32, F16}) {
      const Array expected = type == to ? sample.stored : expected_as(sample.decoded, to);
      ASSERT_TRUE(same(converted(sample.stored, to, skew, info(to).block_bytes), expected)) << name_of(type);
    }
  }
}

TEST_P(Convert, GivesGgmlsValuesForExtremeScales) {
  const std::string text = read_whole(data_path("vectors/edges.f32.b3"), kMiB);
  const Manifest manifest = parse_manifest(manifest_lines(text, "edges"));
  ASSERT_EQ(manifest.size(), 29);
  for (const ManifestEntry& entry : manifest) {
    const Array stored = vector_tensor("edges", entry.name);
    const Array decoded = converted(stored, F32);
    EXPECT_EQ(hex_text(Blake3::of(decoded.bytes)), entry.digest) << entry.name;

    // The narrow types get the same values, even in a call that ends in a RangeError.
    for (const Type to : {F16, BF16}) {
      if (stored.type == to) continue;
      const Values values = upload(stored);
      bool refused = false;
      const Array narrowed = written(to, values.count, [&](void* out) {
        backend().convert(values, to, out);
        try {
          backend().wait();
        } catch (const RangeError&) {
          refused = true;
        }
      });
      const auto infinities = [](const Array& array) {
        return std::ranges::count_if(exact_values(array), [](Exact value) { return std::isinf(value); });
      };
      EXPECT_TRUE(same(narrowed, expected_as(decoded, to))) << entry.name;
      EXPECT_EQ(refused, infinities(narrowed) > infinities(decoded)) << entry.name;
    }
  }
}

TEST_P(Convert, RoundsTiesToEven) {
  for (const Type to : {F16, BF16}) {
    std::vector<u16> finite(to == F16 ? 0x7C00 : 0x7F80);
    std::ranges::iota(finite, 0);
    const std::vector<Exact> steps = exact_values(Array::of(to, finite));
    std::vector<float> values;
    for (u64 i = 1; i < steps.size(); ++i) {
      const auto tie = static_cast<float>((steps[i - 1] + steps[i]) / 2);
      values.insert(values.end(), {std::nextafter(tie, 0.0F), tie, -tie, std::nextafter(tie, INFINITY)});
    }
    const Array array = Array::of(F32, values);
    EXPECT_TRUE(same(converted(array, to), expected_as(array, to)));
  }
}

TEST_P(Convert, RoundsWideTypesOnce) {
  // Each lies just past a tie of the narrow type, by less than float32 can hold.
  const Array doubles = rounded({1 + 0x1p-11L + 0x1p-40L, 1 + 0x1p-8L + 0x1p-40L, -0.0L, 1e-300L, NAN, -INFINITY}, F64);
  const Array longs = rounded({0x1p62L + 0x1p54L + 1, 0x1p62L + 0x1p38L + 1, -0x1p63L, -1}, I64);
  for (const Type to : {F32, F16, BF16}) EXPECT_TRUE(same(converted(doubles, to), expected_as(doubles, to)));
  for (const Type to : {F32, BF16}) EXPECT_TRUE(same(converted(longs, to), expected_as(longs, to)));
  for (const Type type : {I8, I16, I32}) {
    EXPECT_TRUE(same(converted(sample_of(type).stored, F32), expected_as(sample_of(type).stored, F32)));
  }
}

TEST_P(Convert, TruncatesToI32) {
  const Array values = rounded({-2.75, -0.5, 0.99, 7, 2147483520, -2147483648}, F32);
  EXPECT_TRUE(same(converted(values, I32), Array::of<i32>(I32, {-2, 0, 0, 7, 2147483520, -2147483648})));
}

TEST_P(Convert, RefusesWhatDoesNotFit) {
  const auto among_ones = [](Exact value, Type type) {
    std::vector<Exact> values(4096, 1);
    values[3000] = value;
    return rounded(values, type);
  };
  EXPECT_NO_THROW(converted(among_ones(65519, F32), F16));
  EXPECT_THROW(converted(among_ones(65520, F32), F16), RangeError);
  EXPECT_THROW(converted(among_ones(3.4e38L, F32), BF16), RangeError);
  EXPECT_THROW(converted(among_ones(1e39L, F64), F32), RangeError);
  EXPECT_THROW(converted(among_ones(70000, I32), F16), RangeError);
  for (const Exact value : {0x1p31L, Exact{NAN}, Exact{INFINITY}}) {
    EXPECT_THROW(converted(among_ones(value, F32), I32), RangeError);
  }
  for (const Type to : types_where(has_encoder)) {
    for (const Exact value : {1e9L, Exact{NAN}, Exact{-INFINITY}}) {
      EXPECT_THROW(converted(among_ones(value, F32), to), RangeError) << name_of(to) << " " << value;
    }
  }
  EXPECT_NO_THROW(converted(among_ones(INFINITY, F32), F16));
}

TEST_P(Convert, GivesF8E4m3sNansOneForm) {
  Array stored = sample_of(F8_E4M3).stored;
  std::vector<Exact> expected = exact_values(sample_of(F8_E4M3).decoded);
  stored.bytes[70] = 0x7F;
  stored.bytes[3001] = 0xFF;
  expected[70] = expected[3001] = NAN;
  for (const Type to : {F32, F16, BF16}) EXPECT_TRUE(same(converted(stored, to), rounded(expected, to)));
}

TEST_P(Convert, EncodesAsGgmlDoes) {
  const Array input = vector_tensor("encode", "x");
  for (const Type to : {Q8_0, Q4_0, Q4_1, Q5_0, Q5_1}) {
    const Array expected = vector_tensor("encode-expected", name_of(to));
    for (const u64 count : {32U, 4064U, 4096U, 4128U, 8192U, 70016U}) {
      EXPECT_TRUE(same(converted(input.cycled(count), to), expected.cycled(count)));
    }
    EXPECT_TRUE(same(converted(input, to, 4, 1), expected));
  }
}

TEST_P(Convert, EncodesIq4NlAsWellAsGgmlDoes) {
  const Array input = vector_tensor("encode", "x");
  const auto error_of = [&](const Array& encoded) {
    const std::vector<Exact> wanted = exact_values(input);
    const std::vector<Exact> got = exact_values(converted(encoded, F32));
    return std::sqrt(std::inner_product(got.begin(), got.end(), wanted.begin(), Exact{0}, std::plus{},
                                        [](Exact a, Exact b) { return (a - b) * (a - b); }));
  };
  EXPECT_LE(error_of(converted(input, IQ4_NL)), 1.001L * error_of(vector_tensor("encode-expected", "IQ4_NL")));
}

TEST_P(Convert, EncodesAsThePortableCodeDoes) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(u64{32} * 2000);
  for (u64 i = 0; i < values.size(); ++i) values[i] = std::ldexp(normal(random), narrow<int>(i / 32 % 160) - 150);
  const Array input = Array::of(F32, values);
  std::vector<Array> encoded;
  for (const Type to : types_where(has_encoder)) encoded.push_back(converted(input, to));

  use_instruction_set("portable");
  for (const Array& actual : encoded) {
    Array expected{actual.type, Bytes(actual.bytes.size())};
    Backend::cpu().convert(input.values(), actual.type, expected.bytes.data());
    EXPECT_TRUE(same(actual, expected));
  }
}

}  // namespace
}  // namespace gguf64::testing
