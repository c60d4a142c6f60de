#include <cmath>
#include <random>

#include "kernels/leaders.hpp"
#include "tests/support/backend_test.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Argsort);

/// With ties, both zeros, both infinities and NaNs of both signs.
Array awkward(Type type, u64 count, u64 seed) {
  std::mt19937_64 random(seed);
  Array special = rounded({0.0L, -0.0L, 1, -1}, type);
  if (is_float(type) || type == F64) special = rounded({0.0L, -0.0L, 1, -1, INFINITY, -INFINITY, NAN}, type);
  const u64 width = info(type).block_bytes;
  Array array{type, Bytes(count * width)};
  for (u64 i = 0; i < count; ++i) {
    const u64 bits = random();
    const bool plain = random() % 4 != 0;
    std::memcpy(&array.bytes[i * width], plain ? offset_by(&bits, 0) : &special.bytes[bits % special.count() * width],
                width);
  }
  return array;
}

::testing::AssertionResult described(::testing::AssertionResult result, Type type, const SortSpec& spec) {
  return result << ": " << name_of(type) << ", the first " << spec.keep << " of " << spec.row_length;
}

TEST_P(Argsort, MatchesAStableSort) {
  for_all([&] {
    const Type type = pick_from<Type>({F32, F32, F32, F16, BF16, F64, I8, I16, I32, I64});
    const u64 length = pick(1, pick_from<u64>({10, 70, 600, 5000}));
    const u64 rows = pick(1, std::max<u64>(3, 6000 / length));
    const SortSpec spec{length,
                        pick_from<u64>({length, pick(1, length), pick(1, std::min<u64>(length, 40))}),
                        {pick(0, 1) == 1, pick(0, 1) == 1}};
    const Array keys = awkward(type, rows * length, pick(0, 1000));
    const Values values = upload(keys, pick(0, 1) * info(type).block_bytes);
    const Array actual =
        written(I32, rows * spec.keep, [&](void* out) { backend().argsort(values, spec, out); }, 4 * pick(0, 1));
    return described(same(actual, argsorted(exact_values(keys), spec)), type, spec);
  });
}

TEST_P(Argsort, IsRightWhereTheMethodChanges) {
  for (const u64 length : {1U,   8U,   9U,    16U,   17U,   32U,   33U,   172U,   300U,   380U,   256U,    257U,
                           512U, 513U, 1024U, 1025U, 4096U, 4097U, 8193U, 32768U, 32769U, 70001U, 300000U, 600000U}) {
    const Array keys = awkward(F32, 3 * length, length);
    const Values values = upload(keys);
    const Order order{.descending = length % 2 == 0};
    const Array whole = argsorted(exact_values(keys), {length, length, order});
    for (const u64 wanted : {length, u64{1}, u64{8}, u64{9}, u64{32}, u64{33}, u64{3000}, u64{20000}}) {
      const SortSpec spec{length, std::min(length, wanted), order};
      const Array actual = written(I32, 3 * spec.keep, [&](void* out) { backend().argsort(values, spec, out); });
      ASSERT_TRUE(described(same(actual, gathered(whole, {0, {{spec.keep, 1}, {3, length}}})), F32, spec));
    }
  }
}

TEST_P(Argsort, TakesRowsThatAreAlreadyOrderedOrAllEqual) {
  for (const u64 length : {100U, 3000U, 50000U}) {
    std::vector<Exact> keys;
    for (const Exact slope : {1, -1, 0}) {
      for (u64 i = 0; i < length; ++i) keys.push_back(slope * static_cast<Exact>(i));
    }
    const Values values = upload(rounded(keys, F32));
    for (const u64 keep : {length, u64{8}}) {
      const SortSpec spec{length, keep, {.descending = true}};
      const Array actual = written(I32, 3 * keep, [&](void* out) { backend().argsort(values, spec, out); });
      EXPECT_TRUE(described(same(actual, argsorted(keys, spec)), F32, spec));
    }
  }
}

TEST_P(Argsort, SortsARowOfMillions) {
  const Array keys = awkward(F32, 4 * kMiB + 77, 1);
  const SortSpec spec{keys.count(), keys.count(), {.descending = true}};
  static const Array kExpected = argsorted(exact_values(keys), spec);
  const Values values = upload(keys);
  EXPECT_TRUE(same(written(I32, spec.keep, [&](void* out) { backend().argsort(values, spec, out); }), kExpected));
}

TEST_P(Argsort, ReadsBlockTypes) {
  for (const Type type : types_where(is_block)) {
    const Values values = upload(sample_of(type).stored);
    const SortSpec spec{128, 128};
    const Array actual = written(I32, values.count, [&](void* out) { backend().argsort(values, spec, out); });
    EXPECT_TRUE(described(same(actual, argsorted(exact_values(sample_of(type).decoded), spec)), type, spec));
  }
}

TEST_P(Argsort, FindsTheLeadersOfPartsInAnyOrder) {
  for_all([&] {
    const Type type = pick_from<Type>({F16, F32, I8, F64});
    const Array keys = awkward(type, pick(1, 30000), pick(0, 9));
    const SortSpec spec{
        keys.count(), pick(1, pick_from<u64>({1 + keys.count() / 8, keys.count()})), {true, pick(0, 1) == 1}};
    const Values values = upload(keys);
    const u64 part = pick(100, 9000);
    Leaders leaders(spec, type);
    for (const u64 index : pick_order(divide_up(keys.count(), part))) {
      const u64 first = index * part;
      const std::optional<u64> limit = leaders.limit_from(first);
      if (!limit) continue;
      leaders.add(
          backend().contenders(values.part(first, std::min(part, keys.count() - first)), spec.keep, spec.order, *limit),
          first);
    }
    leaders.finish();
    Array actual{I32, Bytes(bytes_of(I32, spec.keep))};
    leaders.write_indices(0, spec.keep, actual.bytes.data());
    return described(same(actual, argsorted(exact_values(keys), spec)), type, spec);
  });
}

}  // namespace
}  // namespace gguf64::testing
