// Runs a test on every instruction set of this machine, and on the GPU.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <optional>

#include "kernels/backend.hpp"
#include "tests/support/vectors.hpp"

namespace gguf64::testing {

inline constexpr u8 kPoison = 0xA5;

class BackendTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Backend& backend() { return backend_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  /// A copy in the backend's memory, `skew` bytes off its alignment. Nothing follows it, so a sanitizer sees a read
  /// past its end. It lasts for the next two uploads.
  Values upload(const Array& array, u64 skew = 0);

  /// What `write` leaves in a poisoned buffer. Throws if it touches the guards at either end.
  Array written(Type type, u64 count, const std::function<void(void*)>& write, u64 skew = 0);

  Array converted(const Array& array, Type to, u64 in_skew = 0, u64 out_skew = 0);

 private:
  std::optional<Backend> backend_;
  std::deque<Buffer> uploads_;
};

std::vector<std::string> backend_names();
std::string test_name(const ::testing::TestParamInfo<std::string>& backend);

/// Says where the first difference is, without printing megabytes.
::testing::AssertionResult same(const Array& actual, const Array& expected);

}  // namespace gguf64::testing

// NOLINTBEGIN(bugprone-macro-parentheses): a class name takes none.
#define GGUF64_BACKEND_SUITE(Suite)                     \
  class Suite : public gguf64::testing::BackendTest {}; \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(gguf64::testing::backend_names()), gguf64::testing::test_name)
// NOLINTEND(bugprone-macro-parentheses)
