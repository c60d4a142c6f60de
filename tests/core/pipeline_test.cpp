// Views of tensors in files give the same bytes, however they are cut into chunks.
#include "export/export.hpp"
#include "inspect/checksum.hpp"
#include "io/text_file.hpp"
#include "tests/support/backend_test.hpp"
#include "tests/support/model_builder.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

class Pipeline : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, Pipeline, ::testing::Values(instruction_sets().front(), "cuda"), test_name);

struct Example {
  ModelBuilder model;
  Array values;
  Shape shape;
};

Example pick_example() {
  const Type type = pick_from<Type>({F32, F16, F8_E4M3, I16, Q8_0, Q6_K, NVFP4, IQ3_KS, IQ4_K_R4, IQ1_M_R4});
  const u64 block = info(type).block_values;
  Shape shape{block * pick(1, divide_up(pick_from<u64>({8, 3000}), block))};
  if (info(type).band_rows > 1) shape.push_back(info(type).band_rows * pick(1, 30));
  u64 count = count_of(shape).value_or(0);
  for (u64 rank = pick(0, 3); rank > 0; --rank)
    count *= shape.emplace_back(std::min(pick(1, pick_from<u64>({5, 300})), 400'000 / count));
  const Sample sample = block == 1 ? Sample{sample_of(type).stored.cycled(2039).cycled(count),
                                            sample_of(type).decoded.cycled(2039).cycled(count)}
                                   : sample_of(type).shaped(shape[0], count / shape[0]);
  Example example{{}, sample.decoded, shape};
  example.model.tensors["x.weight"] = {shape, sample.stored};
  if (type != I16 && shape.size() > 1 && pick(0, 1) == 1) {
    const Array scales = rounded({0.5, 3, 3, 0.1L, 1}, F32).cycled(shape.back());
    example.model.tensors["x.scale"] = {{shape.back()}, scales};
    std::vector<float> values = example.values.as<float>();
    const std::vector<float> factors = scales.as<float>();
    for (u64 i = 0; i < count; ++i) values[i] *= factors[i / (count / shape.back())];
    example.values = Array::of(F32, values);
  }
  return example;
}

/// Sets the recipe's view, and gives the same as a layout.
Layout pick_view(const Shape& shape, Recipe& recipe) {
  Layout sliced = Layout::dense(shape);
  for (Axis& axis : sliced.axes) {
    const bool whole = pick(0, 1) == 0;
    const u64 start = whole ? 0 : pick(0, axis.extent - 1);
    if (!whole) axis.extent = pick(1, axis.extent - start);
    sliced.offset += start * axis.stride;
    recipe.slice.push_back({narrow<i64>(start), narrow<i64>(start + axis.extent)});
  }
  recipe.permutation = pick_order(shape.size());
  Layout permuted{sliced.offset, {}};
  for (const u64 axis : recipe.permutation) permuted.axes.push_back(sliced.axes[axis]);
  return permuted;
}

TEST_P(Pipeline, WritesAndHashesAnyViewUnderAnyBound) {
  const ScratchFolder folder;
  for_all([&] {
    const Example example = pick_example();
    Recipe recipe;
    const Layout layout = pick_view(example.shape, recipe);
    Array expected = gathered(example.values, layout);
    if (pick(0, 2) == 2) {
      const bool flat = pick(0, 1) == 1;
      const u64 length = flat ? layout.count() : layout.axes[0].extent;
      recipe.sort = {{.descending = true}, pick(1, length), flat};
      expected = argsorted(exact_values(expected), {length, recipe.sort->top.value_or(0), recipe.sort->order});
    } else {
      recipe.type = pick_from<Type>({F32, BF16});
      recipe.converts_all = true;
      if (expected.type != recipe.type) expected = rounded(exact_values(expected), *recipe.type);
    }
    const Execution execution{Device::parse(GetParam() == "cuda" ? "cuda" : "cpu"), narrow<u32>(pick(1, 4)),
                              pick_from<u64>({256 * kMiB, 3 * kMiB, 100 * kKiB})};

    for (const char* name : {"model.gguf", "out"}) std::filesystem::remove(folder / name);
    const Model model(example.model.save(folder / "model.gguf"));
    export_tensors(model, {}, recipe, {folder / "out"}, execution);
    const std::string written = read_whole(folder / "out", 16 * kMiB);
    if (checksum_products(model, {}, recipe, execution).at(0).digest != hex_text(Blake3::of(expected.bytes))) {
      return ::testing::AssertionFailure() << "the digest is wrong";
    }
    return same({expected.type, {written.begin(), written.end()}}, expected);
  });
}

TEST_P(Pipeline, TakesRowsWithScalesThatAreLongerThanAChunk) {
  const ScratchFolder folder;
  constexpr u64 kLength = u64{1100} * 256;
  for (const Type type : {IQ2_KS, IQ4_KS_R4}) {
    const Sample sample = sample_of(type).shaped(kLength, 8);
    ModelBuilder builder;
    builder.tensors["x"] = {{kLength, 8}, sample.stored};
    const Model model(builder.save(folder / std::string(name_of(type))));
    const Execution execution{Device::parse(GetParam() == "cuda" ? "cuda" : "cpu"), 2, 300 * kKiB};
    EXPECT_EQ(checksum(model, {}, {.values = true}, execution).at(0).digest,
              hex_text(Blake3::of(sample.decoded.bytes)));
  }
}

}  // namespace
}  // namespace gguf64::testing
