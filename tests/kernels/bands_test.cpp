// Types whose rows have scales of their own, or lie together.
#include <cmath>

#include "tests/support/backend_test.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

GGUF64_BACKEND_SUITE(Banded);

bool is_banded(Type type) { return !is_flat(type); }
bool has_row_scales(Type type) { return info(type).row_scale_bytes > 0; }

TEST(Bands, PlacesScalesBeforeWideBlocks) {
  const Bands bands(info(IQ4_KS_R4), 768);
  EXPECT_EQ(bands.bytes(), 4 * (4 + 3 * 136));
  const Bands::Place place = bands.place_of(6 * 768 + 600);
  EXPECT_EQ(bands.first_value(place), 6 * 768 + 512);
  EXPECT_EQ(bands.scale_offset(place), bands.bytes() + 8);
  EXPECT_EQ(bands.block_offset(place), bands.bytes() + 16 + 1088);
  EXPECT_EQ(bands.first_value(bands.place_at(bands.block_offset(place) + 1)), 4 * 768 + 512);
}

TEST_P(Banded, TakesAnyPartOfRowsOfAnyLength) {
  for_all([&] {
    const Type type = pick_from(types_where(is_banded));
    const u64 block = info(type).block_values;
    const Sample sample = sample_of(type).shaped(block * pick_from<u64>({1, 2, 7, 33, 70}), 4 * pick(1, 9));
    const u64 first = block * pick(0, sample.stored.count() / block - 1);
    const u64 count = block * pick(1, (sample.stored.count() - first) / block);
    const Values part = upload(sample.stored, pick(0, 4)).part(first, count);
    const Array expected = sample.decoded.cycled(count, first);

    const Summary summary = backend().summarize(part);
    if (summary.zeros != narrow<u64>(std::ranges::count(expected.as<float>(), 0)) ||
        summary.max != std::ranges::max(expected.as<float>()) ||
        backend().digest(part, F32) != Blake3::of(expected.bytes)) {
      return ::testing::AssertionFailure() << name_of(type) << " is summarized or hashed wrongly";
    }
    const Type to = pick_from(types_where(is_float));
    const Array actual = written(to, count, [&](void* out) { backend().convert(part, to, out); });
    return same(actual, rounded(exact_values(expected), to)) << " from " << name_of(type);
  });
}

TEST_P(Banded, LocatesARowWithABadScale) {
  constexpr u64 kLength = 1280;
  constexpr u64 kRow = 102;
  for (const Type type : types_where(has_row_scales)) {
    for (const Exact scale : {Exact{NAN}, Exact{-INFINITY}}) {
      SCOPED_TRACE(name_of(type));
      Array stored = sample_of(type).shaped(kLength, 200).stored;
      const Array bad = rounded({scale}, info(type).row_scale_bytes == 2 ? F16 : F32);
      std::ranges::copy(bad.bytes, &stored.bytes[stored.bands().scale_offset(stored.bands().place_of(kRow * kLength))]);
      const Tally tally = backend().find_non_finite(upload(stored));
      EXPECT_EQ(tally.first, kRow * kLength);
      EXPECT_EQ(tally.count, kLength);
      for (const Type to : types_where(is_float)) {
        const Array values = converted(stored, to);
        EXPECT_TRUE(same(values, rounded(exact_values(values), to))) << "a NaN has another form";
      }
    }
  }
}

TEST_P(Banded, FindsWhatAHugeRowScaleMakesInfinite) {
  for (const Type type : {IQ4_KS, IQ3_KT, IQ5_KS_R4}) {
    Array stored = sample_of(type).stored;
    std::ranges::copy(rounded({1e37L}, F32).bytes, stored.bytes.data());
    const Array values = converted(stored, F32);
    const auto faults = std::ranges::count_if(values.as<float>(), [](float value) { return !std::isfinite(value); });
    EXPECT_GT(faults, 0);
    EXPECT_EQ(backend().find_non_finite(upload(stored)).count, faults);
    EXPECT_TRUE(same(values, rounded(exact_values(values), F32))) << "a NaN has another form";
  }
}

TEST_P(Banded, NeedsARowLength) {
  Values values = upload(sample_of(IQ4_KS).stored);
  values.row_length = 0;
  EXPECT_THROW(backend().summarize(values), UsageError);
  EXPECT_THROW(bytes_of(IQ4_KS, 256), UsageError);
}

}  // namespace
}  // namespace gguf64::testing
