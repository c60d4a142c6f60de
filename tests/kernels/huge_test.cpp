// Single calls on the GPU, past every size at which other libraries' kernels broke, with every output checked.
#include <cmath>

#include "tests/kernels/huge_checks.hpp"
#include "tests/support/backend_test.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

using enum Type;

constexpr u64 kGiB = 1024 * kMiB;
constexpr u64 kPast2To32 = u64{65536} * 65537;
constexpr u64 kGuardBytes = 64 * kKiB;

class Huge : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (backend().free_memory() < 70 * kGiB) GTEST_SKIP() << "needs 70 GiB of GPU memory";
  }

  /// `count` values, in records of `each` values of `table`.
  Records records_of(const Array& table, u64 each, u64 count) {
    return {upload(table).data, table.count() / each, table.bands().bytes_holding(each), count / each};
  }

  Buffer filled(const Array& table, u64 each, u64 count) {
    Buffer memory = backend().memory()(table.bands().bytes_holding(count));
    fill(memory.get(), records_of(table, each, count));
    return memory;
  }

  /// What one call leaves in poisoned memory.
  Buffer output_of(u64 bytes, const std::function<void(void*)>& call) {
    Buffer memory = backend().memory()(bytes + kGuardBytes);
    poison(memory.get(), bytes + kGuardBytes);
    call(memory.get());
    Bytes guard(kGuardBytes);
    backend().transfer(guard.data(), memory.get() + bytes, guard.size());
    backend().wait();
    EXPECT_EQ(guard, Bytes(kGuardBytes, kPoison));
    return memory;
  }

  void expect_conversion(const Array& table, const Array& expected) {
    const u64 each = std::max(kLargestBlock, table.bands().values());
    const u64 count = round_up(kPast2To32, each);
    const Buffer source = filled(table, each, count);
    const Values values{table.type, source.get(), count, 1, table.row_length};
    const u64 bytes = bytes_of(expected.type, count);
    const Buffer out = output_of(bytes, [&](void* to) { backend().convert(values, expected.type, to); });
    const Records records = records_of(expected, each, count);
    EXPECT_EQ(right_bytes(out.get(), records, Layout::dense({records.count})), bytes)
        << name_of(table.type) << " to " << name_of(expected.type);
  }

  void expect_copy(Type type, Type to, const Layout& layout) {
    const Array& table = sample_of(type).stored;
    const u64 count = layout.offset + layout.span();
    const Buffer source = filled(table, 1, count);
    const u64 bytes = bytes_of(to, layout.count());
    const Buffer out =
        output_of(bytes, [&](void* memory) { backend().copy({type, source.get(), count}, layout, to, memory); });
    const Records expected = records_of(type == to ? table : rounded(exact_values(table), to), 1, count);
    EXPECT_EQ(right_bytes(out.get(), expected, layout), bytes) << name_of(type) << ", " << layout.count() << " values";
  }

  void expect_argsort(u64 length, u64 rows) {
    SCOPED_TRACE(std::to_string(rows) + " rows of " + std::to_string(length));
    const u64 count = rows * length;
    const Buffer keys = filled(sample_of(F32).stored, 1, count);
    const auto sorted = [&](const SortSpec& spec) {
      return output_of(bytes_of(spec.index_type(), rows * spec.keep),
                       [&](void* out) { backend().argsort({F32, keys.get(), count}, spec, out); });
    };
    const SortSpec spec{length, length, {.descending = rows % 2 == 0}};
    const Buffer indices = sorted(spec);
    EXPECT_EQ(right_indices(reinterpret_cast<const float*>(keys.get()), count, spec, indices.get()), count);

    const SortSpec top{length, std::min<u64>(length, 2), spec.order};
    const Type type = spec.index_type();
    const Buffer firsts = output_of(bytes_of(type, rows * top.keep), [&](void* out) {
      backend().copy({type, indices.get(), count}, {0, {{top.keep, 1}, {rows, length}}}, type, out);
    });
    EXPECT_EQ(backend().digest({type, sorted(top).get(), rows * top.keep}, type),
              backend().digest({type, firsts.get(), rows * top.keep}, type));
  }
};
INSTANTIATE_TEST_SUITE_P(On, Huge, ::testing::Values("cuda"), test_name);

TEST_P(Huge, DequantizesEveryType) {
  for (const TypeInfo& type : kTypes) {
    const Sample& sample = sample_of(type.type);
    for (const Type to : has_f32_values(type.type) ? std::vector{F32, F16, BF16} : std::vector{F32}) {
      expect_conversion(sample.stored, type.type == to ? sample.stored : rounded(exact_values(sample.decoded), to));
    }
  }
}

TEST_P(Huge, EncodesEveryType) {
  const Array input = vector_tensor("encode", "x");
  for (const Type to : types_where(has_encoder)) {
    expect_conversion(input, to == IQ4_NL ? converted(input, to) : vector_tensor("encode-expected", name_of(to)));
  }
}

TEST_P(Huge, CopiesPast2To31And2To32) {
  for (const auto& [type, to] : {std::pair(I8, I8), {F16, F16}, {F32, F32}, {F32, F16}}) {
    for (const u64 rows : {u64{8208}, u64{32784}, u64{65552}}) {
      expect_copy(type, to, Layout::dense({65536, rows}));
      expect_copy(type, to, {16, {{65536, 1}, {rows, 65568}}});
      expect_copy(type, to, {0, {{rows, 65536}, {65536, 1}}});
    }
    expect_copy(type, to, {3, {{65535, 1}, {65539, 65537}}});
    expect_copy(type, to, {0, {{65539, 65535}, {65535, 1}}});
  }
}

TEST_P(Huge, CopiesShapesThatOverflowAGridDimension) {
  expect_copy(F32, F16, Layout::dense({1, 1, 524281}));
  expect_copy(F32, F32, {0, {{1, 1}, {1, 1}, {524281, 2}}});
  expect_copy(F32, F16, Layout::dense({32, 65536}));
  expect_copy(F32, F32, {0, {{32, 65536}, {65536, 1}}});
  expect_copy(F32, F32, {0, {{65536, 32}, {32, 1}}});
}

TEST_P(Huge, SortsMoreRowsThanAGridDimensionHolds) {
  for (const u64 rows : {65535U, 65536U, 131072U}) expect_argsort(8, rows);
  for (const u64 length : {1U, 1025U, 8193U}) expect_argsort(length, 65537);
  expect_argsort(129280, 300);
}

TEST_P(Huge, SortsMoreThan2To32Keys) {
  for (const u64 length : {8U, 1025U, 129280U}) expect_argsort(length, divide_up(kPast2To32, length));
}

TEST_P(Huge, SortsRowsThatFillTheDevice) {
  expect_argsort((u64{1} << 22) + 77, 2);
  expect_argsort(u64{1} << 31, 1);
}

TEST_P(Huge, SortsOneRowOfMoreThan2To31Keys) { expect_argsort((u64{1} << 31) + 12345, 1); }

TEST_P(Huge, HashesAndReducesPast2To32) {
  const Buffer memory = filled(sample_of(Q8_0).stored, 32, kPast2To32);
  const Values values{Q8_0, memory.get(), kPast2To32};
  const u64 fault = kPast2To32 - 64;
  const u16 nan_scale = 0x7E00;
  backend().transfer(memory.get() + bytes_of(Q8_0, fault), &nan_scale, sizeof(nan_scale));
  EXPECT_EQ(backend().find_non_finite(values).first, fault);

  Blake3 message(bytes_of(F32, values.count));
  Summary summary;
  for (u64 first = 0; first < values.count; first += kGiB / 4) {
    const Values part = values.part(first, std::min(kGiB / 4, values.count - first));
    backend().hash(part, F32, bytes_of(F32, first), message);
    summary.add(backend().summarize(part));
  }
  EXPECT_EQ(backend().digest(values, F32), message.digest());
  EXPECT_EQ(backend().summarize(values).zeros, summary.zeros);
  EXPECT_EQ(backend().summarize(values).nans, 32);
}

}  // namespace
}  // namespace gguf64::testing
