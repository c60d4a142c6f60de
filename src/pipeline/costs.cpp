// The cost model of --device auto. Its constants are round figures from the benchmarks, on a host with an H100.
#include "pipeline/costs.hpp"

#include <algorithm>

#include "kernels/backend.hpp"

namespace gguf64 {
namespace {

constexpr double kGpuStartSeconds = 0.27;
constexpr double kGpuSecondsPerJob = 20e-6;
constexpr double kBusBytesPerSecond = 35e9;
constexpr double kPageCacheWriteBytesPerSecond = 3.5e9;

// One core's rates, with all the others busy.
constexpr double kCopyingBytesPerSecond = 4e9;  ///< From the page cache into pinned memory.
constexpr double kMappedBytesPerSecond = 8e9;
constexpr double kHashedBytesPerSecond = 4e9;

/// One core's time for a value, beyond reading it.
double cpu_seconds_per_value(const Job& job) {
  switch (job.work) {
    case Work::kConvert: return 1 / 4e9;
    case Work::kEncode: return 1 / 1.2e9;
    case Work::kSort: return job.granule <= 512 ? 1 / 200e6 : 1 / 80e6;
    case Work::kSelect: return 1 / 3e9 + (job.period == 0 ? 300e-9 / static_cast<double>(job.granule) : 0);
    case Work::kHashBytes: return job.input_bytes() / kHashedBytesPerSecond;
    case Work::kHashValues: return 1 / 5e9 + 4 / kHashedBytesPerSecond;
    case Work::kSummarize: return 1 / 2.5e9;
    case Work::kCountBins: return 1 / 1.1e9;
    case Work::kCompare: return 1 / 1.6e9;
    case Work::kMove:
    case Work::kScan:
    case Work::kHostOnly: break;
  }
  return 0;
}

double slowdown() { return instruction_sets().front() == "portable" ? 3 : 1; }

}  // namespace

bool gpu_is_faster(const Workload& workload, u64 cpu_workers, u64 cores) {
  double compute = 0;
  double input = 0;
  double results = 0;
  for (const Job& job : workload.jobs) {
    const auto values = static_cast<double>(job.view->count());
    // F64 and integers are reduced on the host in any case.
    if (has_f32_values(job.view->type()) || job.work == Work::kSort) compute += values * cpu_seconds_per_value(job);
    input += values * job.input_bytes();
    results += values * job.result_bytes;
  }
  const double serial = workload.serial_seconds;
  const double on_cpu = std::max(
      serial, (compute * slowdown() + input / kMappedBytesPerSecond + serial) / static_cast<double>(cpu_workers));
  const double feeding = (input / kCopyingBytesPerSecond + results / kBusBytesPerSecond + serial) /
                         static_cast<double>(std::min(cores, kMostGpuWorkers));
  const double on_gpu = kGpuStartSeconds + static_cast<double>(workload.jobs.size()) * kGpuSecondsPerJob +
                        std::max({serial, feeding, std::max(input, results) / kBusBytesPerSecond});
  return on_gpu < on_cpu;
}

double seconds_to_write(u64 bytes) { return static_cast<double>(bytes) / kPageCacheWriteBytesPerSecond; }

}  // namespace gguf64
