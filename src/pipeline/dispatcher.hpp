#pragma once

#include <functional>
#include <mutex>

#include "kernels/backend.hpp"
#include "pipeline/execution.hpp"
#include "pipeline/race.hpp"

namespace gguf64 {

/// Gives a new queue on the GPU, starting that if it must. Throws DeviceError.
using GpuOpener = std::function<Backend()>;

/// Decides where each thread computes. Under `auto` that is the CPU at first; once its measured pace says that the
/// pass will last, one thread starts the GPU, and from then on work goes to whichever is faster.
class Dispatcher {
 public:
  /// Throws if the plan cannot run on a device that was asked for. It holds `observer_mutex` to call the observer.
  Dispatcher(const Pass& pass, const Plan& plan, const Execution& execution, GpuOpener open_gpu,
             std::mutex& observer_mutex);

  [[nodiscard]] u64 threads() const { return threads_; }
  /// Whether the CPU may take over from a GPU that fails.
  [[nodiscard]] bool is_automatic() const { return is_automatic_; }
  /// Of the device that the pass starts on.
  [[nodiscard]] const std::string& device_name() const { return device_name_; }

  // Any thread may call these.
  Processor choose(u64 thread);
  Backend open(Processor processor);
  /// May take as long as a GPU does to start, so the thread should hold no chunk.
  void record(Processor processor, double bytes, double seconds, double bytes_left);
  void give_up_gpu(const DeviceError& error);

 private:
  enum class Mode : u8 { kCpuOnly, kCpuFirst, kGpuStarting, kRacing, kGpuOnly };

  [[nodiscard]] bool is_worth_a_gpu(double bytes_left) const;
  void start_on_gpu(u64 least_seats);
  void start_gpu_beside_cpu();

  const Plan& plan_;
  Observer& observer_;
  std::mutex& observer_mutex_;
  GpuOpener open_gpu_;
  bool is_automatic_;
  u64 threads_;
  std::string device_name_;

  std::mutex mutex_;
  Mode mode_ = Mode::kCpuOnly;
  u64 seats_ = 0;  ///< The threads below this number may use the GPU.
  Race race_;
};

}  // namespace gguf64
