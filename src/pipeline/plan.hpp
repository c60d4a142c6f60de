// Cuts jobs into chunks that fit the memory bound.
#pragma once

#include <span>
#include <vector>

#include "pipeline/view.hpp"

namespace gguf64 {

/// What is done with a job's values, as far as its cost goes.
enum class Work : u8 {
  kMove,
  kConvert,
  kEncode,
  kSort,
  kSelect,
  kHashBytes,
  kHashValues,
  kScan,
  kSummarize,
  kCountBins,
  kCompare,
  kHostOnly
};

/// One pass over a view, or over two of the same size.
struct Job {
  const View* view = nullptr;
  Work work = Work::kMove;
  const View* other = nullptr;
  u64 granule = kLargestBlock;  ///< A chunk is a multiple of this many values...
  u64 period = 0;               ///< ...and, unless this is 0, crosses no multiple of this.
  double result_bytes = 0;      ///< For each value: what comes back to the host...
  double scratch_bytes = 0;     ///< ...and what the backend needs meanwhile.
  u32 lane = 0;                 ///< Jobs in different lanes advance side by side.

  [[nodiscard]] double input_bytes() const;
  [[nodiscard]] double working_bytes() const;
};

struct Workload {
  std::vector<Job> jobs{};
  u32 turns = 0;              ///< How many steps of each chunk must run in order: see Worker::in_turn().
  double serial_seconds = 0;  ///< Time that neither cores nor a GPU can shorten, such as writing to a file.
};

struct Chunk {
  u64 job = 0;
  u64 first = 0;
  u64 count = 0;
  u64 sequence = 0;
};

/// Reading, transfer and compute overlap between workers, so a GPU needs several, however few the cores. Each takes
/// some of its memory, and more than the most would only queue for the bus.
inline constexpr u64 kLeastGpuWorkers = 3;
inline constexpr u64 kMostGpuWorkers = 16;

/// Deals out every job's chunks in order; an empty job has one empty chunk. Not thread-safe.
class Plan {
 public:
  Plan(const Workload& workload, u64 threads, u64 memory, bool on_gpu);

  [[nodiscard]] u64 workers() const { return workers_; }
  /// How much of a file a worker may keep mapped.
  [[nodiscard]] u64 window_bytes() const { return window_bytes_; }
  /// The working memory of the largest chunk, and its job.
  [[nodiscard]] u64 largest_bytes() const { return largest_bytes_; }
  [[nodiscard]] const Job& largest_job() const { return jobs_[largest_job_]; }

  /// A worker's next chunks; none when all are dealt.
  std::vector<Chunk> draw();

 private:
  struct Lane {
    std::vector<u64> jobs;
    u64 next = 0;
    u64 first = 0;
  };

  std::span<const Job> jobs_;
  std::vector<u64> chunk_values_;
  std::vector<Lane> lanes_;
  u64 workers_ = 1;
  u64 window_bytes_ = 0;
  u64 largest_bytes_ = 0;
  u64 largest_job_ = 0;
  double draw_bytes_ = 0;
  u64 draws_ = 0;
  u64 sequence_ = 0;
};

}  // namespace gguf64
