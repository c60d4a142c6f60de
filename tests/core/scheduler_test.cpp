// The choice of device, with an engine that does nothing in the GPU's place.
#include "pipeline/scheduler.hpp"

#include <gtest/gtest.h>

#include <map>

#include "kernels/engine.hpp"
#include "tests/support/memory_store.hpp"

namespace gguf64::testing {
namespace {

using enum Processor;

TEST(Race, ForeseesTheCpusTimeOnceItHasSeenEnough) {
  Race race;
  race.record(kCpu, 1e6, 1e-3);
  EXPECT_EQ(race.cpu_seconds_for(2e9, 2), 0);
  for (int i = 0; i < 1000; ++i) race.record(kCpu, 1e6, 1e-3);
  EXPECT_NEAR(race.cpu_seconds_for(2e9, 2), 1, 1e-6);
  race.record(kCpu, 1e6, 20e-3);
  EXPECT_NEAR(race.cpu_seconds_for(2e9, 16), 0.125, 0.005);
}

TEST(Race, FollowsTheFasterProcessorAsThatChanges) {
  Race race;
  for (int i = 0; i < 10; ++i) race.record(kCpu, 1, 1);
  const auto gpu_share_of_time = [&](double gpu_seconds) {
    std::map<Processor, double> spent;
    for (int i = 0; i < 20'000; ++i) {
      const Processor processor = race.choose();
      const double seconds = processor == kGpu ? gpu_seconds : 1;
      race.record(processor, 1, seconds);
      spent[processor] += seconds;
    }
    return spent[kGpu] / (spent[kCpu] + spent[kGpu]);
  };
  EXPECT_LT(gpu_share_of_time(4), 0.05);
  EXPECT_GT(gpu_share_of_time(0.25), 0.7);
  EXPECT_GT(gpu_share_of_time(0.25), 0.95);
}

class IdleGpu final : public Engine {
 public:
  [[nodiscard]] std::string name() const override { return "idle"; }
  [[nodiscard]] bool is_host() const override { return false; }
  [[nodiscard]] u64 batch_values() const override { return kMiB; }
  [[nodiscard]] Allocator memory() const override { return allocate_on_host; }
  [[nodiscard]] Allocator staging_memory() const override { return allocate_on_host; }
  [[nodiscard]] u64 free_memory() const override { return kMaxSize; }
  bool finish() override { return false; }

  // NOLINTBEGIN(readability-named-parameter): none is used.
  void transfer(void*, const void*, u64) override {}
  void decode(const Values&, Type, void*) override {}
  void cast(const Values&, Type, void*) override {}
  void encode(const Values&, Type, void*) override {}
  void add(float*, u64, float) override {}
  void gather(const Values&, const Layout&, void*) override {}
  void argsort(const Values&, const SortSpec&, void*) override {}
  std::vector<Ranked> contenders(const Values&, const SortSpec&, u64) override { return {}; }
  void hash(const void*, const Blake3::Cut&, Blake3&) override {}
  Summary summarize(const Values&) override { return {}; }
  Tally find_non_finite(const Values&) override { return {}; }
  Difference compare(const Values&, const Values&) override { return {}; }
  void count_bins(const Values&, Histogram&) override {}
  // NOLINTEND(readability-named-parameter)
};

Backend idle_gpu() { return Backend(std::make_unique<IdleGpu>()); }

struct Listener : Observer {
  void started(const std::string& /*device*/, u64 count, u64 /*input_bytes*/) override { workers = count; }
  void warn(const std::string& message) override {
    warnings.push_back(message);
    has_warned = true;
  }

  u64 workers = 0;
  std::vector<std::string> warnings;
  std::atomic<bool> has_warned = false;
};

/// An ordered pass that reads nothing, over so many chunks of one byte that any pace is worth a GPU.
class Endless {
 public:
  /// Ends the pass, some chunks after a warning.
  struct Enough : std::exception {};

  Endless() {
    tensor_.known_type = Type::I8;
    tensor_.shape = {u64{1} << 60};
    tensor_.file = &store_;
  }

  void run_on(Device::Kind kind, const GpuOpener& open_gpu, u32 threads) {
    Pass pass{.tasks = {{.inputs = {Expression::stored(tensor_)}, .period = 1}}, .ordered_stages = 1};
    pass.compute = [this](Worker& worker, const Chunk& chunk) -> Delivery {
      if (!worker.backend().is_host() && ++on_gpu_ > 10) throw DeviceError("it fell off the bus");
      return [this, &chunk](u32 /*stage*/) {
        EXPECT_EQ(chunk.first(), delivered_);
        delivered_ += chunk.count();
        if (listener.has_warned && ++after_warning_ > 100) throw Enough();
      };
    };
    run(pass, {{kind}, threads, 256 * kMiB, &listener}, open_gpu);
  }

  Listener listener;

 private:
  MemoryStore store_{""};
  Tensor tensor_;
  std::atomic<u64> on_gpu_ = 0;
  u64 delivered_ = 0;
  u64 after_warning_ = 0;
};

TEST(Devices, AutoHandsAFailedGpusChunksBack) {
  Endless endless;
  EXPECT_THROW(endless.run_on(Device::Kind::kAuto, idle_gpu, 3), Endless::Enough);
  EXPECT_EQ(endless.listener.warnings,
            std::vector<std::string>{"using the CPU, because the GPU failed: it fell off the bus"});
}

TEST(Devices, AutoCarriesOnIfTheGpuCannotStart) {
  Endless endless;
  EXPECT_THROW(
      endless.run_on(Device::Kind::kAuto, []() -> Backend { throw DeviceError("no code"); }, 3), Endless::Enough);
  EXPECT_EQ(endless.listener.warnings, std::vector<std::string>{"using the CPU, because the GPU is unusable: no code"});
}

TEST(Devices, CudaNeverHandsBackAndTakesNoMoreWorkersOnALargerHost) {
  Endless endless;
  EXPECT_THROW(endless.run_on(Device::Kind::kCuda, idle_gpu, 128), DeviceError);
  EXPECT_EQ(endless.listener.workers, 16);
}

}  // namespace
}  // namespace gguf64::testing
