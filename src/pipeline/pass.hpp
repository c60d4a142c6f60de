// Every command that reads tensors is a pass: it says what it reads and what that costs, and takes chunks of it.
#pragma once

#include <functional>
#include <vector>

#include "pipeline/expression.hpp"

namespace gguf64 {

class Worker;

/// One expression to go through, or two of the same size side by side.
struct Task {
  std::vector<Expression> inputs;
  Type wanted = Type::F32;   ///< What the pass turns their values into.
  u64 granule = 1;           ///< A chunk is a multiple of this many values...
  u64 period = 0;            ///< ...and, unless this is 0, crosses no multiple of this.
  bool takes_tiles = false;  ///< A chunk may be a box of the values, and not only a range.
  u32 track = 0;             ///< Tasks in different tracks advance side by side.

  // The pass's own memory.
  double result_bytes = 0;   ///< For each value: what comes back to the host...
  double scratch_bytes = 0;  ///< ...and what else it needs meanwhile.
  u64 held_bytes = 0;        ///< For a worker, whatever the chunk.
  Remedy if_too_large{};     ///< Where a lower bound would not help.

  [[nodiscard]] u64 count() const { return inputs.front().count(); }
};

struct Chunk {
  u64 task = 0;
  Layout region;     ///< Of the inputs' values. An empty task has one empty chunk.
  u64 sequence = 0;  ///< Its place among all the pass's chunks.

  // Of a range.
  [[nodiscard]] u64 first() const { return region.offset; }
  [[nodiscard]] u64 count() const { return region.count(); }
};

/// Adds what was computed of a chunk to the pass's result. It may refer to the worker's buffers.
using Delivery = std::function<void(u32 stage)>;

struct Pass {
  std::vector<Task> tasks{};

  /// Runs on any thread and device. It must change nothing, since the CPU repeats it if a GPU fails.
  std::function<Delivery(Worker&, const Chunk&)> compute{};

  /// With none, each delivery runs once, on any thread at any time. Otherwise it runs once for each stage, and every
  /// stage sees the chunks in order; different stages run side by side.
  u32 ordered_stages = 0;

  /// Measures how many seconds the pass would take on the CPU. Only for one whose chunks are too long to learn from.
  std::function<double(u64 threads)> foresee{};
};

}  // namespace gguf64
