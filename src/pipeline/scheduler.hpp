#pragma once

#include "pipeline/execution.hpp"
#include "pipeline/worker.hpp"

namespace gguf64 {

/// Chooses a device, and runs `task` for every chunk of every job, on several threads. Each worker reads, computes
/// and writes in turn; their number is what overlaps those. Throws the earliest chunk's failure, a DataError first.
void run(const Workload& workload, const Execution& execution, const Worker::Task& task);

}  // namespace gguf64
