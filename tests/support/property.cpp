#include "tests/support/property.hpp"

#include <rapidcheck.h>

#include <cstdlib>

namespace gguf64::testing {

void for_all(const std::function<::testing::AssertionResult()>& attempt) {
  setenv("RC_PARAMS", "seed=64 max_success=200", 0);
  EXPECT_TRUE(rc::check([&] {
    const ::testing::AssertionResult result = attempt();
    if (!result) RC_FAIL(result.message());
  }));
}

u64 pick(u64 least, u64 most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

std::vector<u64> pick_order(u64 count) {
  std::vector<u64> order;
  for (u64 i = 0; i < count; ++i) order.insert(order.end() - narrow<i64>(pick(0, i)), i);
  return order;
}

std::pair<Layout, u64> pick_layout(u64 most_values) {
  std::vector<u64> shape;
  u64 count = 1;
  for (u64 rank = pick(1, pick_from<u64>({2, 3, 8})); rank > 0; --rank) {
    const u64 extent = pick_from<u64>({pick(1, 4), pick(1, 300), 16 * pick(1, 17)});
    count *= shape.emplace_back(std::min(extent, most_values / count));
  }
  const Layout dense = Layout::dense(shape);
  Layout layout;
  for (const u64 which : pick_order(shape.size())) {
    Axis& axis = layout.axes.emplace_back(dense.axes[which]);
    if (pick(0, 2) != 2) continue;
    const u64 start = pick(0, axis.extent - 1);
    layout.offset += start * axis.stride;
    axis.extent = pick(1, axis.extent - start);
  }
  return {layout, count};
}

}  // namespace gguf64::testing
