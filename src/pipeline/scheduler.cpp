#include "pipeline/scheduler.hpp"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "pipeline/costs.hpp"
#include "pipeline/machine.hpp"

namespace gguf64 {
namespace {

/// Device memory that a worker's kernels may take between them, whatever the chunk.
constexpr u64 kGpuSpareBytes = 64 * kMiB;

struct Crew {
  Plan plan;
  std::vector<Backend> backends;
};

std::string shortage(const Plan& plan, u64 needed, u64 available, std::string_view place) {
  const Job& job = plan.largest_job();
  return fmt::format("{} needs {} of memory, but {} has {}; {}", job.view->tensor->label(), size_text(needed), place,
                     size_text(available),
                     job.work == Work::kSort ? "sort less with --slice or --top" : "lower --memory");
}

Crew cpu_crew(Plan plan) {
  if (plan.largest_bytes() > 64 * kMiB && plan.largest_bytes() > usable_memory()) {
    throw Error(shortage(plan, plan.largest_bytes(), usable_memory(), "this process"));
  }
  Crew crew{std::move(plan), {}};
  while (crew.backends.size() < crew.plan.workers()) crew.backends.push_back(Backend::cpu());
  return crew;
}

u64 gpu_bytes_for(const Plan& plan) {
  if (plan.largest_bytes() == 0) return 0;
  // The GPU's sorts take more scratch than the CPU's, which the plan counts.
  return plan.workers() * (plan.largest_bytes() / 2 * 3 + kGpuSpareBytes);
}

Crew gpu_crew(const Workload& workload, u64 threads, const Execution& execution) {
  Crew crew{Plan(workload, threads, execution.memory, true), {}};
  crew.backends.push_back(Backend::cuda(execution.device.index));
  const u64 available = crew.backends[0].free_memory();
  while (gpu_bytes_for(crew.plan) > available && crew.plan.workers() > kLeastGpuWorkers) {
    crew.plan = Plan(workload, crew.plan.workers() - 1, execution.memory, true);
  }
  if (gpu_bytes_for(crew.plan) > available) {
    throw DeviceError(shortage(crew.plan, gpu_bytes_for(crew.plan), available, crew.backends[0].name()));
  }
  while (crew.backends.size() < crew.plan.workers()) crew.backends.push_back(Backend::cuda(execution.device.index));
  return crew;
}

Crew choose_crew(const Workload& workload, const Execution& execution) {
  const u64 threads = execution.threads != 0 ? execution.threads : usable_cores();
  if (execution.device.kind == Device::Kind::kCuda) return gpu_crew(workload, threads, execution);

  Plan plan(workload, threads, execution.memory, false);
  if (execution.device.kind == Device::Kind::kAuto && gpu_is_faster(workload, plan.workers(), threads)) {
    try {
      return gpu_crew(workload, threads, execution);
    } catch (const NoDeviceError&) {  // NOLINT(bugprone-empty-catch): most machines have none.
    } catch (const DeviceError& error) {
      execution.observer->warn(fmt::format("using the CPU, because the GPU is unusable: {}", error.what()));
    }
  }
  return cpu_crew(std::move(plan));
}

class Run {
 public:
  Run(const Workload& workload, Plan& plan, Observer& observer, const Worker::Task& task)
      : jobs_(workload.jobs), plan_(plan), observer_(observer), task_(task), turnstiles_(workload.turns) {}

  void work(Backend backend) noexcept {
    u64 sequence = 0;
    try {
      Worker worker(std::move(backend), plan_.window_bytes(), turnstiles_);
      for (std::vector<Chunk> chunks = draw({}); !chunks.empty(); chunks = draw(chunks)) {
        for (const Chunk& chunk : chunks) {
          sequence = chunk.sequence;
          worker.perform(task_, jobs_[chunk.job], chunk);
        }
      }
    } catch (const Turnstile::Closed&) {  // NOLINT(bugprone-empty-catch): another worker has the cause.
    } catch (const DataError&) {
      fail(true, sequence);
    } catch (...) {
      fail(false, sequence);
    }
  }

  /// Call it while handling the exception.
  void fail(bool of_data, u64 sequence) {
    const std::scoped_lock lock(mutex_);
    const std::pair rank(!of_data, sequence);
    if (!failure_ || rank < failure_rank_)
      std::tie(failure_, failure_rank_) = std::pair(std::current_exception(), rank);
    for (Turnstile& turnstile : turnstiles_) turnstile.close();
  }

  void conclude() const {
    // A file that changed explains any failure, and voids any success.
    std::set<const Store*> files;
    for (const Job& job : jobs_) {
      files.insert(job.view->tensor->file);
      if (job.other != nullptr) files.insert(job.other->tensor->file);
    }
    for (const Store* file : files) file->require_unchanged();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::vector<Chunk> draw(const std::vector<Chunk>& finished) {
    const std::scoped_lock lock(mutex_);
    if (failure_) return {};
    for (const Chunk& chunk : finished)
      bytes_done_ += static_cast<double>(chunk.count) * jobs_[chunk.job].input_bytes();
    observer_.advanced(static_cast<u64>(bytes_done_));
    return plan_.draw();
  }

  const std::vector<Job>& jobs_;
  Plan& plan_;
  Observer& observer_;
  const Worker::Task& task_;
  std::vector<Turnstile> turnstiles_;
  std::mutex mutex_;
  double bytes_done_ = 0;
  std::exception_ptr failure_;
  std::pair<bool, u64> failure_rank_;
};

}  // namespace

void run(const Workload& workload, const Execution& execution, const Worker::Task& task) {
  Crew crew = choose_crew(workload, execution);
  double input_bytes = 0;
  for (const Job& job : workload.jobs) input_bytes += static_cast<double>(job.view->count()) * job.input_bytes();
  execution.observer->started(crew.backends[0].name(), crew.backends.size(), static_cast<u64>(input_bytes));

  Run run(workload, crew.plan, *execution.observer, task);
  {
    std::vector<std::jthread> threads;
    try {
      for (u64 i = 1; i < crew.backends.size(); ++i)
        threads.emplace_back(&Run::work, &run, std::move(crew.backends[i]));
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
    run.work(std::move(crew.backends[0]));
  }
  execution.observer->stopped();
  run.conclude();
}

}  // namespace gguf64
