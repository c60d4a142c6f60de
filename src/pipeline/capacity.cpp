#include "pipeline/capacity.hpp"

#include <fmt/format.h>

#include "pipeline/machine.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

/// Device memory that a worker's kernels may take between them, whatever the chunk.
constexpr u64 kGpuSpareBytes = 64 * kMiB;

/// Less is not worth asking the system about.
constexpr u64 kSurelyAvailable = 64 * kMiB;

template <class Failure>
[[noreturn]] void refuse(const Task& task, u64 needed, u64 available, std::string_view place) {
  throw Failure(fmt::format("{} needs {} of memory, but {} has {}", task.inputs[0].origin().label(), size_text(needed),
                            place, size_text(available)),
                task.if_too_large == Remedy{} ? remedies::kLowerMemory : task.if_too_large);
}

}  // namespace

u64 seats_on(Backend& gpu, const Plan& plan, u64 least) {
  const Plan::Peak peak = plan.peak(Processor::kGpu);
  const u64 wanted = std::min(plan.threads(), kMostGpuWorkers);
  if (peak.bytes == 0) return wanted;
  // The GPU's sorts take half as much scratch again as the CPU's, which the plan counts.
  const u64 each = peak.bytes + peak.bytes / 2 + kGpuSpareBytes;
  const u64 available = gpu.free_memory();
  least = std::min(least, wanted);
  if (available / each < least) refuse<DeviceError>(*peak.task, least * each, available, gpu.name());
  return std::min(wanted, available / each);
}

void require_host_memory(Plan::Peak peak) {
  if (peak.bytes > kSurelyAvailable && peak.bytes > usable_memory()) {
    refuse<Error>(*peak.task, peak.bytes, usable_memory(), "this process");
  }
}

}  // namespace gguf64
