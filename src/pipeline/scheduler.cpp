#include "pipeline/scheduler.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "pipeline/capacity.hpp"
#include "pipeline/machine.hpp"
#include "pipeline/turnstile.hpp"

namespace gguf64 {
namespace {

using Clock = std::chrono::steady_clock;

u64 threads_for(const Execution& execution) {
  const u64 threads = execution.threads != 0 ? execution.threads : usable_cores();
  const bool only_gpu = execution.device.kind == Device::Kind::kCuda;
  return only_gpu ? std::clamp(threads, kLeastGpuWorkers, kMostGpuWorkers) : threads;
}

void add_stores_of(const Expression& expression, std::set<const Store*>& stores) {
  if (const auto* stored = std::get_if<Expression::Stored>(&expression.node())) stores.insert(stored->tensor->file);
  for (const Expression& operand : expression.operands()) add_stores_of(operand, stores);
}

/// A thread's worker on each processor, made when it is first needed.
struct Desk {
  std::optional<Worker> worker;
  bool is_warm = false;  ///< A first draw allocates memory and loads kernels, so its time says little.
};
using Desks = std::array<Desk, 2>;

class Scheduler {
 public:
  Scheduler(const Pass& pass, const Execution& execution, GpuOpener open_gpu)
      : pass_(pass),
        observer_(*execution.observer),
        plan_(pass, threads_for(execution), execution.memory),
        turnstiles_(pass.ordered_stages),
        dispatcher_(pass, plan_, execution, std::move(open_gpu), mutex_) {}

  void run() {
    observer_.started(dispatcher_.device_name(), dispatcher_.threads(), static_cast<u64>(plan_.total_input_bytes()));
    {
      std::vector<std::jthread> threads;
      try {
        for (u64 number = 1; number < dispatcher_.threads(); ++number)
          threads.emplace_back(&Scheduler::work, this, number);
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
      }
      work(0);
    }
    observer_.stopped();
    conclude();
  }

 private:
  struct Failure {
    std::exception_ptr error;
    bool is_of_data;
    u64 sequence;

    [[nodiscard]] bool outranks(const Failure& other) const {
      return is_of_data != other.is_of_data ? is_of_data : sequence < other.sequence;
    }
  };

  void work(u64 number) noexcept {
    u64 sequence = 0;
    try {
      Desks desks;
      for (;;) {
        Processor processor = dispatcher_.choose(number);
        const std::vector<Chunk> chunks = draw(processor);
        if (chunks.empty()) return;
        double bytes = 0;
        std::chrono::duration<double> computing{};
        for (const Chunk& chunk : chunks) {
          sequence = chunk.sequence;
          const Clock::time_point start = Clock::now();
          const Delivery delivery = compute(chunk, desks, processor);
          computing += Clock::now() - start;
          deliver(delivery, chunk);
          worker_on(processor, desks).require_intact();
          bytes += plan_.input_bytes_of(chunk);
        }
        const double bytes_left = advance(bytes);
        const bool was_warm = std::exchange(desks.at(std::to_underlying(processor)).is_warm, true);
        if (was_warm) dispatcher_.record(processor, bytes, computing.count(), bytes_left);
      }
    } catch (const Turnstile::Closed&) {  // NOLINT(bugprone-empty-catch): another worker has the cause.
    } catch (const DataError&) {
      fail({std::current_exception(), true, sequence});
    } catch (...) {
      fail({std::current_exception(), false, sequence});
    }
  }

  Worker& worker_on(Processor processor, Desks& desks) {
    std::optional<Worker>& worker = desks.at(std::to_underlying(processor)).worker;
    return worker ? *worker : worker.emplace(dispatcher_.open(processor), plan_.window_bytes());
  }

  /// Changes `processor` if the CPU has to take over.
  Delivery compute(const Chunk& chunk, Desks& desks, Processor& processor) {
    if (processor == Processor::kGpu) {
      try {
        return worker_on(processor, desks).compute(pass_, chunk);
      } catch (const DeviceError& error) {
        if (!dispatcher_.is_automatic()) throw;
        dispatcher_.give_up_gpu(error);
        require_host_memory(plan_.peak(Processor::kCpu));
        processor = Processor::kCpu;
      }
    }
    return worker_on(processor, desks).compute(pass_, chunk);
  }

  void deliver(const Delivery& delivery, const Chunk& chunk) {
    if (turnstiles_.empty() && delivery) delivery(0);
    for (u32 stage = 0; stage < turnstiles_.size(); ++stage) {
      turnstiles_[stage].enter(chunk.sequence);
      if (delivery) delivery(stage);
      turnstiles_[stage].leave();
    }
  }

  std::vector<Chunk> draw(Processor processor) {
    const std::scoped_lock lock(mutex_);
    return failure_ ? std::vector<Chunk>{} : plan_.draw(processor);
  }

  /// Says how many bytes are left.
  double advance(double bytes) {
    const std::scoped_lock lock(mutex_);
    bytes_done_ += bytes;
    observer_.advanced(static_cast<u64>(bytes_done_));
    return plan_.total_input_bytes() - bytes_done_;
  }

  void fail(Failure failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_ || failure.outranks(*failure_)) failure_ = std::move(failure);
    for (Turnstile& turnstile : turnstiles_) turnstile.close();
  }

  void conclude() const {
    // A store that changed explains any failure, and voids any success.
    std::set<const Store*> stores;
    for (const Task& task : pass_.tasks) {
      for (const Expression& input : task.inputs) add_stores_of(input, stores);
    }
    for (const Store* store : stores) store->require_unchanged();
    if (failure_) std::rethrow_exception(failure_->error);
  }

  const Pass& pass_;
  Observer& observer_;
  std::mutex mutex_;  ///< Of the plan, the observer, the progress and the failure.
  Plan plan_;
  std::vector<Turnstile> turnstiles_;
  double bytes_done_ = 0;
  std::optional<Failure> failure_;
  Dispatcher dispatcher_;
};

}  // namespace

void run(const Pass& pass, const Execution& execution) {
  run(pass, execution, [&] { return Backend::cuda(execution.device.index); });
}

void run(const Pass& pass, const Execution& execution, GpuOpener open_gpu) {
  Scheduler(pass, execution, std::move(open_gpu)).run();
}

}  // namespace gguf64
