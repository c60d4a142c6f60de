// Property tests. Their seed is fixed unless RC_PARAMS gives another.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "kernels/layout.hpp"

namespace gguf64::testing {

/// Runs `attempt` on many choices, and fails the test with the simplest ones for which it fails or throws.
void for_all(const std::function<::testing::AssertionResult()>& attempt);

/// Inside for_all(): a number from `least` to `most`.
u64 pick(u64 least, u64 most);

template <class T>
T pick_from(const std::vector<T>& choices) {
  return choices[pick(0, choices.size() - 1)];
}

/// Some order of 0 to `count` − 1.
std::vector<u64> pick_order(u64 count);

/// A slice and a permutation of a dense array, and how many values that has.
std::pair<Layout, u64> pick_layout(u64 most_values);

}  // namespace gguf64::testing
