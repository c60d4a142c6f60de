// Every operation sees a companion scale, on every type that can have one.
#include <cmath>

#include "tests/support/backend_test.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Factor);

constexpr u64 kRow = 256;
constexpr u64 kRows = 132;  // More than a group of BLAKE3.
constexpr u64 kCount = kRow * kRows;

Array multiplied(Type type, float factor) {
  std::vector<float> values = sample_of(type).decoded.cycled(kCount).as<float>();
  for (float& value : values) value *= factor;
  return Array::of(F32, values);
}

Values with_factor(Values values, float factor) {
  values.factor = factor;
  return values;
}

TEST_P(Factor, MultipliesWhatIsWritten) {
  constexpr float kFactor = -0.3F;
  const Layout transposed{0, {{kRows, kRow}, {kRow, 1}}};
  for (const Type type : types_where(has_f32_values)) {
    SCOPED_TRACE(name_of(type));
    const Array expected = multiplied(type, kFactor);
    const Values values = with_factor(upload(sample_of(type).stored.cycled(kCount)), kFactor);
    for (const Type to : {F32, F16, Q8_0, I32}) {
      const Array actual = written(to, kCount, [&](void* out) { backend().convert(values, to, out); });
      Array reference{to, Bytes(actual.bytes.size())};
      Backend::cpu().convert(expected.values(), to, reference.bytes.data());
      EXPECT_TRUE(same(actual, reference));
    }
    const Array copied = written(F32, kCount, [&](void* out) { backend().copy(values, transposed, F32, out); });
    EXPECT_TRUE(same(copied, gathered(expected, transposed)));
    EXPECT_EQ(backend().digest(values, F32), Blake3::of(expected.bytes));
  }
}

TEST_P(Factor, MultipliesWhatIsMeasured) {
  constexpr float kFactor = -3;
  const SortSpec best_of_all{kCount, 4, {.descending = true}};
  for (const Type type : types_where(has_f32_values)) {
    SCOPED_TRACE(name_of(type));
    const Array expected = multiplied(type, kFactor);
    const Values values = with_factor(upload(sample_of(type).stored.cycled(kCount)), kFactor);
    EXPECT_EQ(backend().summarize(values).max, std::ranges::max(expected.as<float>()));
    EXPECT_EQ(backend().compare(values, upload(expected)).unequal.count, 0);
    const Array best = written(I32, best_of_all.keep, [&](void* out) { backend().argsort(values, best_of_all, out); });
    EXPECT_TRUE(same(best, argsorted(exact_values(expected), best_of_all)));
  }
}

TEST_P(Factor, CanMakeValuesInfinite) {
  for (const Type type : types_where(has_f32_values)) {
    for (const float factor : {0.5F, 3e38F, NAN}) {
      const auto faults = std::ranges::count_if(multiplied(type, factor).as<float>(),
                                                [](float value) { return !std::isfinite(value); });
      const Values values = with_factor(upload(sample_of(type).stored.cycled(kCount)), factor);
      EXPECT_EQ(backend().find_non_finite(values).count, faults) << name_of(type) << " " << factor;
    }
  }
}

}  // namespace
}  // namespace gguf64::testing
