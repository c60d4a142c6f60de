#include "pipeline/dispatcher.hpp"

#include <fmt/format.h>

#include "pipeline/capacity.hpp"
#include "pipeline/machine.hpp"

namespace gguf64 {

Dispatcher::Dispatcher(const Pass& pass, const Plan& plan, const Execution& execution, GpuOpener open_gpu,
                       std::mutex& observer_mutex)
    : plan_(plan),
      observer_(*execution.observer),
      observer_mutex_(observer_mutex),
      open_gpu_(std::move(open_gpu)),
      is_automatic_(execution.device.kind == Device::Kind::kAuto),
      threads_(plan.threads()),
      device_name_(Backend::cpu().name()),
      mode_(is_automatic_ ? Mode::kCpuFirst : Mode::kCpuOnly) {
  for (const Task& task : pass.tasks) require_host_memory({task.held_bytes, &task});
  if (execution.device.kind == Device::Kind::kCuda) {
    start_on_gpu(kLeastGpuWorkers);
  } else if (is_automatic_ && pass.foresee && pass.foresee(threads_) > Race::kSecondsWorthAGpu) {
    try {
      start_on_gpu(1);
    } catch (const DeviceError& error) {
      give_up_gpu(error);
    }
  }
  if (mode_ != Mode::kGpuOnly) require_host_memory(plan.peak(Processor::kCpu));
}

void Dispatcher::start_on_gpu(u64 least_seats) {
  Backend gpu = open_gpu_();
  threads_ = seats_ = seats_on(gpu, plan_, least_seats);
  device_name_ = gpu.name();
  mode_ = Mode::kGpuOnly;
}

void Dispatcher::start_gpu_beside_cpu() {
  try {
    Backend gpu = open_gpu_();
    const u64 seats = seats_on(gpu, plan_, 1);
    const std::string name = gpu.name();
    const std::scoped_lock lock(mutex_, observer_mutex_);
    seats_ = seats;
    mode_ = Mode::kRacing;
    observer_.added(name, seats);
  } catch (const DeviceError& error) {
    give_up_gpu(error);
  } catch (const std::exception& error) {
    give_up_gpu(DeviceError(error.what()));
  }
}

Processor Dispatcher::choose(u64 thread) {
  const std::scoped_lock lock(mutex_);
  if (mode_ == Mode::kGpuOnly) return Processor::kGpu;
  return mode_ == Mode::kRacing && thread < seats_ ? race_.choose() : Processor::kCpu;
}

Backend Dispatcher::open(Processor processor) { return processor == Processor::kGpu ? open_gpu_() : Backend::cpu(); }

/// Even the fastest GPU keeps the threads busy with copying its bytes.
bool Dispatcher::is_worth_a_gpu(double bytes_left) const {
  const double computing = race_.cpu_seconds_for(bytes_left, threads_);
  if (computing < Race::kSecondsWorthAGpu) return false;
  const double share_left = bytes_left / plan_.total_input_bytes();
  const double copying = share_left * plan_.bus_bytes() * seconds_per_copied_byte() / static_cast<double>(threads_);
  return computing - copying > Race::kSecondsWorthAGpu;
}

void Dispatcher::record(Processor processor, double bytes, double seconds, double bytes_left) {
  std::unique_lock lock(mutex_);
  race_.record(processor, bytes, seconds);
  if (mode_ != Mode::kCpuFirst || !is_worth_a_gpu(bytes_left)) return;
  mode_ = Mode::kGpuStarting;
  lock.unlock();
  // Not on a new thread: CUDA takes up to twice as long to start without a core of its own.
  start_gpu_beside_cpu();
}

void Dispatcher::give_up_gpu(const DeviceError& error) {
  const std::scoped_lock lock(mutex_, observer_mutex_);
  const Mode before = std::exchange(mode_, Mode::kCpuOnly);
  const bool is_absent = dynamic_cast<const NoDeviceError*>(&error) != nullptr;  // As on most machines.
  if (before == Mode::kCpuOnly || is_absent) return;
  const bool was_working = before == Mode::kRacing || before == Mode::kGpuOnly;
  observer_.warn(
      fmt::format("using the CPU, because the GPU {}: {}", was_working ? "failed" : "is unusable", error.cause()));
}

}  // namespace gguf64
