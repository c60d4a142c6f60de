#pragma once

#include "pipeline/plan.hpp"

namespace gguf64 {

/// Whether the work would finish sooner on a GPU, start-up included, than on `cpu_workers` of the `cores`.
bool gpu_is_faster(const Workload& workload, u64 cpu_workers, u64 cores);

/// How long the page cache takes to accept this much into one file.
double seconds_to_write(u64 bytes);

}  // namespace gguf64
