// Single calls past 2^32 on the CPU, over memory that is mostly untouched.
#include <sys/mman.h>

#include "tests/support/backend_test.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

constexpr u64 kWrap = u64{1} << 32;

class Sparse : public ::testing::Test {
 protected:
  static constexpr u64 kBytes = 2 * kWrap;

  void SetUp() override { ASSERT_NE(memory_, MAP_FAILED); }
  void TearDown() override { munmap(memory_, kBytes); }

  /// Zeros, with `marks` from value `first` on.
  Values marked(const Array& marks, u64 first) {
    std::ranges::copy(marks.bytes, offset_by(memory_, marks.bands().bytes_holding(first)));
    return {marks.type, memory_, first + marks.count(), 1, marks.row_length};
  }

 private:
  void* memory_ = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
};

TEST_F(Sparse, LocatesAFaultPast2To32) {
  Array block{Type::IQ1_S, Bytes(50)};
  block.bytes[1] = 0x7E;
  const Tally tally = Backend::cpu().find_non_finite(marked(block, kWrap + 512));
  EXPECT_EQ(tally.first, kWrap + 512);
  EXPECT_EQ(tally.count, 256);
}

TEST_F(Sparse, DecodesBandsPast2To32) {
  for (const Type type : {Type::IQ4_KS, Type::IQ5_KS_R4}) {
    const Sample& sample = sample_of(type);
    const u64 first = round_up(kWrap, sample.stored.bands().values());
    Array out{Type::F32, Bytes(sample.decoded.bytes.size(), kPoison)};
    Backend::cpu().copy(marked(sample.stored, first), {first, {{out.count(), 1}}}, Type::F32, out.bytes.data());
    EXPECT_TRUE(same(out, sample.decoded));
  }
}

TEST_F(Sparse, TransposesAcrossAStridePast2To32) {
  const Array marks = sample_of(Type::I8).stored.cycled(64);
  const u64 stride = kWrap / 31 + 1;
  const Layout layout{0, {{32, stride}, {64, 1}}};
  Array out{Type::I8, Bytes(layout.count(), kPoison)};
  Backend::cpu().copy(marked(marks, 31 * stride), layout, Type::I8, out.bytes.data());
  EXPECT_TRUE(same(gathered(out, {31, {{64, 32}}}), marks));
}

TEST_F(Sparse, DecodesBlocksPast2To32) {
  const Sample& sample = sample_of(Type::Q8_0);
  Array out{Type::F32, Bytes(sample.decoded.bytes.size(), kPoison)};
  Backend::cpu().copy(marked(sample.stored, kWrap), {kWrap, {{out.count(), 1}}}, Type::F32, out.bytes.data());
  EXPECT_TRUE(same(out, sample.decoded));
}

}  // namespace
}  // namespace gguf64::testing
