#include "pipeline/race.hpp"

namespace gguf64 {
namespace {

/// The weight that is left to earlier chunks by each new one.
constexpr double kDecay = 0.9;

/// Fewer samples than this could all be of one odd tensor.
constexpr u64 kLeastSamples = 4;

/// Threads are slow for their first milliseconds, while they fault their memory in.
constexpr double kLeastSecondsObserved = 0.006;

/// Trials of the slower processor take one part in this many of the time.
constexpr double kSecondsPerTrialSecond = 30;

}  // namespace

void Race::record(Processor processor, double bytes, double seconds) {
  if (bytes == 0) return;
  Pace& own = pace(processor);
  own = {kDecay * own.bytes + bytes, kDecay * own.seconds + seconds, seconds, own.samples + 1};
  seconds_since_trial_ += seconds;
  if (processor == Processor::kCpu) cpu_overall_ = {cpu_overall_.bytes + bytes, cpu_overall_.seconds + seconds};
}

double Race::cpu_seconds_for(double bytes, u64 threads) const {
  const double seconds_each = cpu_overall_.seconds / static_cast<double>(threads);
  if (pace(Processor::kCpu).samples < kLeastSamples || seconds_each < kLeastSecondsObserved) return 0;
  return seconds_each * bytes / cpu_overall_.bytes;
}

Processor Race::choose() {
  using enum Processor;
  if (pace(kGpu).samples < kLeastSamples) return kGpu;
  const bool gpu_leads = pace(kGpu).seconds_per_byte() < pace(kCpu).seconds_per_byte();
  const Processor faster = gpu_leads ? kGpu : kCpu;
  const Processor slower = gpu_leads ? kCpu : kGpu;
  if (seconds_since_trial_ < kSecondsPerTrialSecond * pace(slower).last_seconds) return faster;
  seconds_since_trial_ = 0;
  return slower;
}

}  // namespace gguf64
