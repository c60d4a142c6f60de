// The read plan and the tiling are pure, so these tests follow indices and read nothing.
#include "pipeline/read_plan.hpp"

#include <gtest/gtest.h>

#include "pipeline/tiling.hpp"
#include "tests/support/property.hpp"

namespace gguf64::testing {
namespace {

using Indices = std::vector<u64>;
using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

Indices indices_of(const Layout& layout) {
  Indices indices;
  layout.for_each([&](u64 index) { indices.push_back(index); });
  return indices;
}

Indices picked(const Indices& source, const Layout& picks) {
  Indices result;
  picks.for_each([&](u64 index) { result.push_back(source.at(index)); });
  return result;
}

Layout transposed(u64 width, u64 height) { return {0, {{height, width}, {width, 1}}}; }

TEST(ReadPlan, GivesTheWantedValuesFromWholeBlocksWithinItsBound) {
  for_all([] {
    const Layout wanted = pick_layout(20'000).first;
    const Grain grain{pick_from<u64>({1, 32, 256}), pick_from<u64>({0, 100, 5000})};
    const u64 most = pick_from<u64>({256, 4096, 1'000'000});
    const ReadPlan plan = plan_reads(wanted, grain, most);
    Indices all;
    for (const Read& read : plan.reads) {
      bool whole_blocks = read.runs.axes[0].stride == 1 && read.runs.axes[0].extent % grain.block_values == 0;
      for_each_run(read.runs, [&](u64 first) { whole_blocks &= first % grain.block_values == 0; });
      if (!whole_blocks || read.runs.count() > most) return AssertionFailure() << "a read is ragged or too large";
      all.append_range(picked(indices_of(read.runs), read.picks));
    }
    return AssertionResult((plan.permutation ? picked(all, *plan.permutation) : all) == indices_of(wanted));
  });
}

TEST(ReadPlan, TakesWholeBlocksAsTheyAre) {
  EXPECT_TRUE(plan_reads(range_of(512, 1024), {256, 0}, 4096).is_direct());
  EXPECT_TRUE(plan_reads({256, {{512, 1}, {3, 4096}}}, {256, 1000}, 4096).is_direct());
  EXPECT_FALSE(plan_reads(range_of(500, 1024), {256, 0}, 4096).is_direct());
}

TEST(ReadPlan, BridgesOnlySmallGaps) {
  const Layout columns{0, {{100, 1}, {50, 160}}};
  EXPECT_EQ(plan_reads(columns, {1, 60}, kMiB).reads.at(0).runs, range_of(0, 49 * 160 + 100));
  EXPECT_EQ(plan_reads(columns, {1, 59}, kMiB).reads.at(0).runs, columns);
}

TEST(ReadPlan, LeavesLongRunsOfWholeBlocksApart) {
  const Grain grain{32, 1000};
  EXPECT_TRUE(plan_reads({0, {{3840, 1}, {50, 4096}}}, grain, kMiB).is_direct());
  EXPECT_EQ(plan_reads({0, {{384, 1}, {50, 416}}}, grain, kMiB).reads.at(0).runs, range_of(0, 49 * 416 + 384));
}

TEST(ReadPlan, ReadsAPermutationWithShortRunsInOneRun) {
  const ReadPlan plan = plan_reads({0, {{2, 1}, {2000, 4000}, {2000, 2}}}, {1, 256}, 8'000'000);
  ASSERT_EQ(plan.reads.size(), 1);
  EXPECT_EQ(plan.reads[0].runs, range_of(0, 8'000'000));
}

TEST(ReadPlan, CoversColumnsOfBandsWithOnePatch) {
  const Bands bands(info(Type::IQ4_KS_R4), 1024);
  EXPECT_EQ(plan_patches({5 * 1024 + 256, {{512, 1}, {8, 1024}}}, bands),
            (std::vector<Patch>{{1, 3, 1, 2, 512, 4096}}));
  EXPECT_EQ(plan_patches(range_of(5 * 1024 + 256, 4096), bands), (std::vector<Patch>{{1, 2, 0, 4, 1280, 4096}}));
}

TEST(ReadPlan, NeverReadsAllOfAHugeRow) {
  const u64 length = u64{1} << 33;
  const std::vector<Patch> patches = plan_patches(range_of(length - 256, 768), Bands(info(Type::IQ4_KS), length));
  EXPECT_EQ(patches, (std::vector<Patch>{{0, 1, length / 256 - 1, 1, 0, 256}, {1, 1, 0, 2, 0, 512}}));
}

TEST(ReadPlan, SaysWhichViewsKeepTheirBytes) {
  const auto keeps = [](Type type, const Layout& view) { return bytes_taken_by(view, type, 512).has_value(); };
  const Layout half_rows{256, {{256, 1}, {8, 512}}};
  const Layout two_rows{0, {{512, 1}, {2, 512}}};
  const Layout second_band{2048, {{512, 1}, {4, 512}}};
  EXPECT_TRUE(keeps(Type::Q4_K, half_rows) && keeps(Type::IQ4_K_R4, half_rows));
  EXPECT_FALSE(keeps(Type::IQ4_KS, half_rows) || keeps(Type::Q4_K, transposed(512, 256)));
  EXPECT_TRUE(keeps(Type::IQ4_KS, two_rows) && keeps(Type::IQ4_KS_R4, second_band));
  EXPECT_FALSE(keeps(Type::IQ4_K_R4, two_rows) || keeps(Type::IQ4_K_R4, {1024, second_band.axes}));
}

TEST(Tiling, CoversEachValueOnceWithBoxesOfTheSource) {
  for_all([] {
    const Layout layout = pick_layout(400'000).first;
    const Tiling tiling(layout, {pick_from<u64>({1, 100'000}), 1, pick_from<u64>({1, 256})});
    const Indices source = indices_of(layout);
    Indices seen(layout.count());
    for (u64 index = 0; index < tiling.tiles(); ++index) {
      const Layout tile = tiling.tile(index);
      const std::optional<Layout> box = composed(layout, tile);
      if (!box || indices_of(*box) != picked(source, tile)) return AssertionFailure() << "a tile is no box";
      tile.for_each([&](u64 position) { ++seen.at(position); });
    }
    return AssertionResult(seen == Indices(layout.count(), 1));
  });
}

TEST(Tiling, KeepsItsRunsAsATransposeGrows) {
  const Tiling::Limits limits{16 * kMiB, 32, 8};
  const Layout tile = Tiling(transposed(1 << 15, 1 << 15), limits).tile(0);
  const Layout of_a_larger = Tiling(transposed(1 << 20, 1 << 20), limits).tile(0);
  EXPECT_EQ(tile.axes[0].extent, of_a_larger.axes[0].extent);
  EXPECT_EQ(tile.axes[1].extent, of_a_larger.axes[1].extent);
  EXPECT_GE(tile.axes[1].extent, 1024);
  EXPECT_EQ(tile.count(), limits.most_values);
}

TEST(Tiling, MeasuresTheRangeThatReadsLongRuns) {
  EXPECT_EQ(slab_values(transposed(4096, 1000), 256), 256'000);
  EXPECT_EQ(slab_values({0, {{4096, 1}, {64, 8192}, {2, 4096}}}, 256), 256);
}

}  // namespace
}  // namespace gguf64::testing
