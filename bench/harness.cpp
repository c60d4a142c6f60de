#include "bench/harness.hpp"

#include <benchmark/benchmark.h>

#include <chrono>
#include <iostream>
#include <map>
#include <random>

namespace gguf64::bench {

Values Bench::input(const Array& pattern, u64 count) {
  const u64 bytes = pattern.bands().bytes_holding(count);
  u8* data = offset_by(output(Type::I8, bytes), 0);
  u64 filled = std::min<u64>(bytes, pattern.bytes.size());
  backend_.transfer(data, pattern.bytes.data(), filled);
  for (; filled < bytes; filled *= 2) backend_.transfer(data + filled, data, std::min(filled, bytes - filled));
  backend_.wait();
  return {pattern.type, data, count, 1, pattern.row_length};
}

void* Bench::output(Type type, u64 count) {
  return buffers_.emplace_back(backend_.memory()(bytes_of(type, count))).get();
}

Array Bench::read(const void* result, Type type, u64 first, u64 count) {
  Array array{type, testing::Bytes(bytes_of(type, count))};
  backend_.transfer(array.bytes.data(), offset_by(result, bytes_of(type, first)), array.bytes.size());
  backend_.wait();
  return array;
}

void Bench::verify(const void* result, Type type, u64 count, const std::function<Array(u64, u64)>& expected) {
  const u64 window = std::min<u64>(count, 16 * kKiB);
  for (const u64 first : {u64{0}, count - window})
    require(read(result, type, first, window).bytes == expected(first, window).bytes);
}

void require(bool condition) {
  if (!condition) throw DataError("the result is wrong");
}

const Array& random_floats(u64 count) {
  static std::map<u64, Array> made;
  if (!made.contains(count)) {
    std::mt19937 random(64);
    std::normal_distribution<float> normal;
    std::vector<float> values(count);
    for (float& value : values) value = normal(random);
    made[count] = Array::of(Type::F32, values);
  }
  return made[count];
}

namespace {

/// Reports the median of its iterations, each a batch of calls that hides the cost of waiting for them.
void measure(benchmark::State& state, Backend& backend, const std::function<Timed(Bench&)>& prepare) {
  using Clock = std::chrono::steady_clock;
  Bench bench(backend);
  const Timed timed = prepare(bench);
  const u64 batch = backend.is_host() ? divide_up(kMiB, timed.values) : 4;
  std::vector<double> seconds;
  for ([[maybe_unused]] const auto iteration : state) {
    const auto start = Clock::now();
    for (u64 i = 0; i < batch; ++i) timed.call();
    backend.wait();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count() / static_cast<double>(batch));
    state.SetIterationTime(seconds.back());
  }
  std::ranges::sort(seconds);
  const double median = seconds[seconds.size() / 2];
  state.counters["ms"] = median * 1e3;
  state.counters["Gvalues/s"] = static_cast<double>(timed.values) / median / 1e9;
  state.counters["GB/s"] = static_cast<double>(timed.bytes) / median / 1e9;
}

}  // namespace

void add(const std::string& name, Backend& backend, const std::function<Timed(Bench&)>& prepare) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
  benchmark::RegisterBenchmark(name.c_str(),
                               [&backend, prepare](benchmark::State& state) { measure(state, backend, prepare); })
      ->UseManualTime()
      ->Iterations(backend.is_host() ? 15 : 7)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace gguf64::bench

int main(int count, char** words) try {
  using namespace gguf64;
  benchmark::Initialize(&count, words);
  if (count < 2)
    throw UsageError("usage: gguf64_bench cuda|cpu|INSTRUCTION_SET [path/to/libggml-base.so] [--benchmark_filter=...]");
  const std::string device = words[1];
  if (device != "cuda" && device != "cpu") use_instruction_set(device);
  Backend backend = device == "cuda" ? Backend::cuda() : Backend::cpu();
  benchmark::AddCustomContext("device", backend.name());
  bench::add_conversions(backend);
  bench::add_permutations(backend);
  bench::add_sorts(backend);
  bench::add_reductions(backend);
  if (count > 2) bench::add_ggml(backend, words[2]);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
