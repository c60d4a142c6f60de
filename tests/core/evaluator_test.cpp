// Expressions nest in any way, and the evaluator gives any region of them.
#include "pipeline/evaluator.hpp"

#include "inspect/checksum.hpp"
#include "tests/support/backend_test.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/model_builder.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

class Evaluation : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, Evaluation, ::testing::Values(instruction_sets().front(), "cuda"), test_name);

/// An expression beside the values that it should have.
struct Known {
  Expression expression;
  std::vector<float> values;
};

Known strided(const Known& known) {
  Layout sliced = Layout::dense(known.expression.shape());
  Slice slice;
  for (Axis& axis : sliced.axes) {
    const u64 start = pick(0, 1) * pick(0, axis.extent - 1);
    axis.extent -= start;
    sliced.offset += start * axis.stride;
    slice.push_back({narrow<i64>(start), std::nullopt});
  }
  const Permutation order = pick_order(sliced.axes.size());
  Layout layout{sliced.offset, {}};
  for (const u64 axis : order) layout.axes.push_back(sliced.axes[axis]);
  return {known.expression.sliced(slice).permuted(order), gathered(Array::of(F32, known.values), layout).as<float>()};
}

Known changed(Known known, const Expression& factor) {
  switch (pick(0, 4)) {
    case 0:
      for (float& value : known.values) value *= 3;
      return {known.expression.times(factor), known.values};
    case 1:
      for (float& value : known.values) value += 0.5F;
      return {known.expression.plus(0.5F), known.values};
    case 2: {
      std::vector<float> both = known.values;
      for (const float value : known.values) both.push_back(value * 3);
      return {Expression::joined({known.expression, known.expression.times(factor)}), both};
    }
    case 3: {
      const Shape& shape = known.expression.shape();
      return {known.expression.reshaped({shape.rbegin(), shape.rend()}), known.values};
    }
    default: return strided(known);
  }
}

TEST_P(Evaluation, GivesAnyRangeOfAnyNesting) {
  for_all([&] {
    const Sample sample = sample_of(pick_from<Type>({F16, Q4_K, IQ2_KS, IQ4_KS_R4})).shaped(512, 12);
    ModelBuilder builder;
    builder.tensors = {{"x", {{512, 4, 3}, sample.stored}}, {"three", {{1}, rounded({3}, F32)}}};
    const Model model(std::make_unique<MemoryStore>(builder.bytes()));
    Known known{model.values(*model.find("x")), sample.decoded.as<float>()};
    for (u64 steps = pick(1, 5); steps > 0; --steps) known = changed(known, model.values(*model.find("three")));

    const u64 first = pick(0, known.values.size() - 1);
    const Layout range = range_of(first, pick(1, known.values.size() - first));
    Evaluator evaluator(backend(), 0);
    const Values values = evaluator.values(known.expression, range);
    return same(written(F32, range.count(), [&](void* out) { backend().convert(values, F32, out); }),
                gathered(Array::of(F32, known.values), range));
  });
}

TEST(Expression, RefusesToJoinOtherShapes) {
  ModelBuilder builder;
  builder.tensors = {{"a", {{2, 1}, rounded({1, 2}, F32)}}, {"b", {{1, 2}, rounded({1, 2}, F32)}}};
  const Model model(std::make_unique<MemoryStore>(builder.bytes()));
  EXPECT_THROW(Expression::joined({model.values(*model.find("a")), model.values(*model.find("b"))}), UsageError);
}

TEST(Store, IsAskedForEachByteOnceByATransposeFarLargerThanTheBound) {
  ModelBuilder builder;
  builder.tensors["x"] = {{2048, 2048}, sample_of(F16).stored.cycled(4 * kMiB)};
  auto owned = std::make_unique<MemoryStore>(builder.bytes());
  const MemoryStore& store = *owned;
  const Model model(std::move(owned));
  EXPECT_GT(store.bytes_asked(), 0);

  checksum_products(model, {}, {.permutation = {1, 0}}, {.memory = kMiB});
  EXPECT_EQ(store.bytes_asked(), 8 * kMiB);
  checksum_products(model, {}, {.slice = {{100, 110}, {0, 3}}});
  EXPECT_EQ(store.bytes_asked(), 60);
}

}  // namespace
}  // namespace gguf64::testing
