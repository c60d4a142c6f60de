#include "pipeline/plan.hpp"

#include <algorithm>
#include <bit>

#include "pipeline/loader.hpp"

namespace gguf64 {
namespace {

/// Less than this is not worth a thread.
constexpr u64 kLeastPerWorker = kMiB;

/// Results stay in L2 until they are written.
constexpr double kCpuResultBytes = 512 * kKiB;

/// Large enough to hide the cost of a system call, or of a transfer; pinning memory for larger ones would cost more.
constexpr double kCpuChunkBytes = 5 * kMiB;
constexpr double kGpuChunkBytes = 10 * kMiB;

constexpr u64 kLargestWindow = 8 * kMiB;

u64 clamped(double size) { return static_cast<u64>(std::min(size, 0x1p62)); }

u64 least_values(const Job& job) { return std::min(job.granule, job.view->count()); }

/// The values in a chunk that reads its source in runs of a useful length. Each smaller one is another pass over a
/// transposed source, which more workers would only multiply.
u64 efficient_values(const Job& job) {
  u64 values = 1;
  const Layout merged = job.view->layout.merged();
  for (const Axis& axis : merged.axes) {
    if (axis.stride == 1) return values * std::min(axis.extent, kLargestBlock);
    values *= axis.extent;
  }
  return 1;
}

/// A power of two, which BLAKE3 can take whole, unless the granule does not divide it.
u64 chunk_values_of(const Job& job, u64 share, bool on_gpu) {
  double values = static_cast<double>(share) / job.working_bytes();
  // A permuted view reads longer runs in larger chunks.
  if (std::ranges::is_sorted(job.view->layout.merged().axes, {}, &Axis::stride)) {
    values =
        std::min(values, (on_gpu ? kGpuChunkBytes : kCpuChunkBytes) / std::max(job.input_bytes(), job.result_bytes));
    if (!on_gpu && job.result_bytes > 0) values = std::min(values, kCpuResultBytes / job.result_bytes);
  }
  return std::max(job.granule, round_down(std::bit_floor(clamped(values)), job.granule));
}

}  // namespace

double Job::input_bytes() const {
  const auto stored = [](const View* of) {
    return of == nullptr ? 0 : static_cast<double>(info(of->type()).block_bytes) / info(of->type()).block_values;
  };
  return stored(view) + stored(other);
}

double Job::working_bytes() const {
  return Loader::bytes_per_value(*view) + (other != nullptr ? Loader::bytes_per_value(*other) : 0) + result_bytes +
         scratch_bytes;
}

Plan::Plan(const Workload& workload, u64 threads, u64 memory, bool on_gpu) : jobs_(workload.jobs) {
  double total = 0;
  u64 least_share = kLeastPerWorker;
  for (const Job& job : jobs_) {
    total += static_cast<double>(job.view->count()) * job.working_bytes();
    least_share = std::max(least_share, clamped(static_cast<double>(least_values(job)) * job.working_bytes()));
    least_share = std::max(
        least_share, std::min(memory / 2, clamped(static_cast<double>(efficient_values(job)) * job.working_bytes())));
  }
  const u64 wanted = on_gpu ? std::clamp(threads, kLeastGpuWorkers, kMostGpuWorkers) : threads;
  workers_ = std::max<u64>(1, std::min({wanted, memory / least_share, clamped(total) / kLeastPerWorker}));
  const u64 share = memory / workers_;
  // Unmapping interrupts every core, so work that needs little but its window gets a larger one.
  const bool only_reads = std::ranges::all_of(
      jobs_, [](const Job& job) { return job.other == nullptr && job.working_bytes() == job.input_bytes(); });
  window_bytes_ = std::min(kLargestWindow, share / (only_reads ? 2 : 4));
  // Chunks drawn together share a window, but would keep the next in order waiting.
  draw_bytes_ =
      workload.turns > 0 ? 0 : std::min(static_cast<double>(window_bytes_), total / static_cast<double>(16 * workers_));

  for (u64 index = 0; index < jobs_.size(); ++index) {
    const Job& job = jobs_[index];
    chunk_values_.push_back(chunk_values_of(job, on_gpu ? share : share - window_bytes_, on_gpu));
    const u64 bytes =
        clamped(static_cast<double>(std::min(chunk_values_.back(), job.view->count())) * job.working_bytes());
    if (bytes > largest_bytes_) std::tie(largest_bytes_, largest_job_) = std::pair(bytes, index);
    if (job.lane >= lanes_.size()) lanes_.resize(job.lane + 1);
    lanes_[job.lane].jobs.push_back(index);
  }
}

std::vector<Chunk> Plan::draw() {
  std::erase_if(lanes_, [](const Lane& lane) { return lane.next == lane.jobs.size(); });
  if (lanes_.empty()) return {};
  Lane& lane = lanes_[draws_++ % lanes_.size()];
  std::vector<Chunk> chunks;
  for (double bytes = 0; lane.next < lane.jobs.size() && (chunks.empty() || bytes < draw_bytes_);) {
    const u64 index = lane.jobs[lane.next];
    const Job& job = jobs_[index];
    const u64 left = job.view->count() - lane.first;
    const u64 count =
        std::min({chunk_values_[index], left, job.period == 0 ? left : job.period - lane.first % job.period});
    chunks.push_back({index, lane.first, count, sequence_++});
    bytes += static_cast<double>(count) * job.input_bytes();
    lane.first = count == left ? 0 : lane.first + count;
    if (count == left) ++lane.next;
  }
  return chunks;
}

}  // namespace gguf64
