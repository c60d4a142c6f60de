// Whether a plan fits the memory of the host, and of a GPU.
#pragma once

#include "kernels/backend.hpp"
#include "pipeline/plan.hpp"

namespace gguf64 {

/// Reading, transfer and compute overlap between workers, so a GPU needs several, however few the cores. Each takes
/// some of its memory, and more than the most would only queue for the bus.
inline constexpr u64 kLeastGpuWorkers = 3;
inline constexpr u64 kMostGpuWorkers = 16;

/// How many of the plan's workers the GPU's free memory holds. Throws DeviceError if that is under `least`.
u64 seats_on(Backend& gpu, const Plan& plan, u64 least);

/// Throws if so much cannot fit this process.
void require_host_memory(Plan::Peak peak);

}  // namespace gguf64
