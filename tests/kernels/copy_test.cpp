#include "tests/support/backend_test.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Copy);

TEST_P(Copy, MatchesThePlainReference) {
  for_all([&] {
    const auto [layout, count] = pick_layout(100'000);
    const Type type = pick_from<Type>({F32, F16, BF16, F64, I8, I16, pick_from(types_where(is_quantized))});
    const Type to = pick_from<Type>({is_quantized(type) ? F32 : type, F32, BF16, has_f32_values(type) ? F16 : type});
    // A prime period, so that a wrong stride cannot land on an equal value.
    const u64 flat_period = is_block(type) ? 7 * info(type).block_values : 2039;
    const u64 period = is_flat(type) ? flat_period : sample_of(type).stored.count();
    const u64 padded = round_up(count, info(type).block_values);
    const Array stored = sample_of(type).stored.cycled(period).cycled(padded);
    const Array picked =
        gathered(is_quantized(type) ? sample_of(type).decoded.cycled(period).cycled(padded) : stored, layout);

    const Values values = upload(stored, pick(0, 1) * info(type).block_bytes);
    const Array actual = written(
        to, layout.count(), [&](void* out) { backend().copy(values, layout, to, out); },
        pick(0, 1) * info(to).block_bytes);
    return same(actual, picked.type == to ? picked : rounded(exact_values(picked), to)) << " from " << name_of(type);
  });
}

TEST_P(Copy, TransposesAcrossTileEdges) {
  for (const Type type : {I8, F16, F32, F64}) {
    for (const auto& [width, height] : {std::pair<u64, u64>{256, 128}, {272, 144}, {257, 131}}) {
      const Array stored = sample_of(type).stored.cycled(2039).cycled(width * height * 2);
      const Layout layout{0, {{height, width}, {width, 1}, {2, width * height}}};
      const Values values = upload(stored);
      EXPECT_TRUE(same(written(type, layout.count(), [&](void* out) { backend().copy(values, layout, type, out); }),
                       gathered(stored, layout)));
    }
  }
}

TEST_P(Copy, EncodesAView) {
  const Array input = vector_tensor("encode", "x");
  const Layout transposed{0, {{32, 256}, {256, 1}}};
  const Values values = upload(input);
  const Array actual = written(Q4_0, values.count, [&](void* out) { backend().copy(values, transposed, Q4_0, out); });
  EXPECT_TRUE(same(actual, converted(gathered(input, transposed), Q4_0)));
}

TEST_P(Copy, RefusesALayoutPastItsSource) {
  const Values values = upload(sample_of(F32).stored);
  EXPECT_THROW(backend().copy(values, {1, {{values.count, 1}}}, F32, nullptr), UsageError);
}

}  // namespace
}  // namespace gguf64::testing
