#include "tests/support/backend_test.hpp"

#include <algorithm>
#include <cctype>

namespace gguf64::testing {

void BackendTest::SetUp() {
  if (GetParam() != "cuda") {
    use_instruction_set(GetParam());
    backend_ = Backend::cpu();
    return;
  }
  try {
    backend_ = Backend::cuda();
  } catch (const DeviceError& error) {
    const char* required = std::getenv("GGUF64_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

void BackendTest::TearDown() { use_instruction_set(instruction_sets().front()); }

Values BackendTest::upload(const Array& array, u64 skew) {
  if (uploads_.size() > 2) uploads_.pop_front();
  u8* data = uploads_.emplace_back(backend().memory()(std::max<u64>(1, skew + array.bytes.size()))).get() + skew;
  backend().transfer(data, array.bytes.data(), array.bytes.size());
  backend().wait();
  return array.values_at(data);
}

Array BackendTest::written(Type type, u64 count, const std::function<void(void*)>& write, u64 skew) {
  constexpr u64 kGuard = 256;
  Bytes all(kGuard + skew + bytes_of(type, count) + kGuard, kPoison);
  const Buffer buffer = backend().memory()(all.size());
  backend().transfer(buffer.get(), all.data(), all.size());
  write(buffer.get() + kGuard + skew);
  backend().transfer(all.data(), buffer.get(), all.size());
  backend().wait();

  const auto first = all.begin() + narrow<i64>(kGuard + skew);
  const auto last = all.end() - kGuard;
  const auto poisoned = [](u8 byte) { return byte == kPoison; };
  if (!std::all_of(all.begin(), first, poisoned) || !std::all_of(last, all.end(), poisoned)) {
    throw std::logic_error("a kernel wrote outside its output");
  }
  return {type, {first, last}};
}

Array BackendTest::converted(const Array& array, Type to, u64 in_skew, u64 out_skew) {
  const Values values = upload(array, in_skew);
  return written(to, values.count, [&](void* out) { backend().convert(values, to, out); }, out_skew);
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names = instruction_sets();
  names.emplace_back("cuda");
  return names;
}

std::string test_name(const ::testing::TestParamInfo<std::string>& backend) {
  std::string name = backend.param;
  std::erase(name, '-');
  return name;
}

::testing::AssertionResult same(const Array& actual, const Array& expected) {
  if (actual.type == expected.type && actual.bytes == expected.bytes) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << actual.count() << " " << name_of(actual.type) << " differ from "
                                       << expected.count() << " " << name_of(expected.type) << " at byte "
                                       << std::ranges::mismatch(actual.bytes, expected.bytes).in1 -
                                              actual.bytes.begin();
}

}  // namespace gguf64::testing
