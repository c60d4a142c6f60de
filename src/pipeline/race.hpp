#pragma once

#include <array>
#include <optional>
#include <utility>

#include "pipeline/plan.hpp"

namespace gguf64 {

/// Learns from finished chunks how fast each processor is at a pass. It knows nothing of any machine, and reads no
/// clock. Not thread-safe.
class Race {
 public:
  /// Starting and stopping a GPU takes a few tenths of a second, which shorter work cannot win back.
  static constexpr double kSecondsWorthAGpu = 0.4;

  /// How long one thread took to compute so many stored bytes. Delivering them does not count, since no processor
  /// shortens that.
  void record(Processor processor, double bytes, double seconds);

  /// How long the CPU's threads would compute the rest. It is 0 until they have worked long enough to tell.
  [[nodiscard]] double cpu_seconds_for(double bytes, u64 threads) const;

  /// Where a thread that has both should compute next: on the faster one, but now and then on the other, since its
  /// pace changes with the work and with how many others use it.
  Processor choose();

 private:
  struct Pace {
    // Sums in which older chunks weigh less.
    double bytes = 0;
    double seconds = 0;
    double last_seconds = 0;
    u64 samples = 0;

    [[nodiscard]] double seconds_per_byte() const { return seconds / bytes; }
  };

  Pace& pace(Processor processor) { return paces_.at(std::to_underlying(processor)); }
  [[nodiscard]] const Pace& pace(Processor processor) const { return paces_.at(std::to_underlying(processor)); }

  std::array<Pace, 2> paces_{};
  Pace cpu_overall_;  ///< Forgets nothing, so that one slow spell does not start a GPU.
  double seconds_since_trial_ = 0;
};

}  // namespace gguf64
