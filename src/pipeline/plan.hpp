// Cuts a pass into chunks that fit the memory bound.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "pipeline/pass.hpp"
#include "pipeline/tiling.hpp"

namespace gguf64 {

enum class Processor : u8 { kCpu, kGpu };

/// Whether ranges of the task's values would read their source so many times over that tiles must take their place.
bool needs_tiles(const Task& task, u64 memory);

/// Deals out every task's chunks in order. Not thread-safe.
class Plan {
 public:
  /// There are fewer than `most_threads` if the memory or the work would not go round.
  Plan(const Pass& pass, u64 most_threads, u64 memory);

  [[nodiscard]] u64 threads() const { return threads_; }
  /// How much of a store a thread may keep in view.
  [[nodiscard]] u64 window_bytes() const { return window_bytes_; }

  /// The memory that the largest chunk takes.
  struct Peak {
    u64 bytes = 0;
    const Task* task = nullptr;
  };
  [[nodiscard]] Peak peak(Processor processor) const;

  /// The stored bytes of all tasks, and of a chunk.
  [[nodiscard]] double total_input_bytes() const { return total_input_bytes_; }
  [[nodiscard]] double input_bytes_of(const Chunk& chunk) const;

  /// What would cross the bus to a GPU and back.
  [[nodiscard]] double bus_bytes() const { return total_input_bytes_ + total_result_bytes_; }

  /// A thread's next chunks, of the size that suits its processor; none when all are dealt.
  std::vector<Chunk> draw(Processor processor);

 private:
  struct Cutting {
    double input_bytes;  ///< For each value, as is the next.
    double working_bytes;
    std::array<u64, 2> range_values{};  ///< By processor.
    std::optional<Tiling> tiling{};
  };
  struct Track {
    std::vector<u64> tasks;
    u64 next = 0;
    u64 position = 0;  ///< In the next task: a value, or a tile.
  };

  Chunk next_of(Track& track, Processor processor);

  const std::vector<Task>* tasks_;
  std::vector<Cutting> cuttings_;
  std::vector<Track> tracks_;
  u64 threads_ = 1;
  u64 window_bytes_ = 0;
  double total_input_bytes_ = 0;
  double total_result_bytes_ = 0;
  double draw_bytes_ = 0;
  u64 draws_ = 0;
  u64 sequence_ = 0;
};

}  // namespace gguf64
