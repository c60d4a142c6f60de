#include <fstream>
#include <numeric>

#include "tests/support/backend_test.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

GGUF64_BACKEND_SUITE(Hash);

/// 0, 1, … 250, 0, 1, …
Array message_of(u64 size) {
  Array period{Type::I8, Bytes(251)};
  std::ranges::iota(period.bytes, 0);
  return period.cycled(size);
}

TEST_P(Hash, EqualsB3sumAtEveryEdge) {
  std::ifstream table(data_path("vectors/blake3.tsv"));
  u64 size = 0;
  u64 rows = 0;
  for (std::string digest; table >> size >> digest; ++rows) {
    EXPECT_EQ(hex_text(backend().digest(upload(message_of(size), size % 3), Type::I8)), digest) << size;
  }
  EXPECT_GT(rows, 50);
}

TEST_P(Hash, TakesPiecesInAnyOrder) {
  const Array whole = message_of(9 * Blake3::kGroupBytes);
  const Values values = upload(whole);
  for_all([&] {
    std::vector<u64> cuts{0};
    for (u64 pieces = pick(1, 3); pieces > 0; --pieces) {
      cuts.push_back(cuts.back() + pick_from<u64>({pick(0, 3000), pick(0, 3 * Blake3::kGroupBytes),
                                                   pick(1, 3) * Blake3::kGroupBytes}));
    }
    Blake3 message(cuts.back());
    for (const u64 i : pick_order(cuts.size() - 1))
      backend().hash(values.part(cuts[i], cuts[i + 1] - cuts[i]), Type::I8, cuts[i], message);
    return ::testing::AssertionResult(message.digest() == Blake3::of(std::span(whole.bytes).first(cuts.back())));
  });
}

TEST_P(Hash, HashesValuesAsIfTheyWereWritten) {
  constexpr u64 kCount = 131 * 1024 + 256;
  for (const Type type : types_where(has_f32_values)) {
    Array edges = sample_of(type).stored;
    if (type == Type::F8_E4M3) {
      edges.bytes[300] = 0xFF;
    } else if (type != Type::F32 && !is_of_a_fork(type)) {
      edges = vector_tensor("edges", name_of(type));
    }
    for (const Array& pattern : {sample_of(type).stored, edges}) {
      const Array stored = pattern.cycled(kCount);
      EXPECT_EQ(backend().digest(upload(stored), Type::F32), Blake3::of(converted(stored, Type::F32).bytes))
          << name_of(type);
    }
    const Array stored = sample_of(type).stored.cycled(kCount);
    EXPECT_EQ(backend().digest(upload(stored), Type::F16), Blake3::of(converted(stored, Type::F16).bytes))
        << name_of(type);
  }
}

}  // namespace
}  // namespace gguf64::testing
