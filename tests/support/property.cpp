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

}  // namespace gguf64::testing
