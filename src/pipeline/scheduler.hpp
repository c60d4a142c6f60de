#pragma once

#include "pipeline/dispatcher.hpp"
#include "pipeline/worker.hpp"

namespace gguf64 {

/// Computes and delivers every chunk of a pass, on several threads. Each worker reads, computes and delivers in turn;
/// their number is what overlaps those. Throws the earliest chunk's failure, a DataError first.
void run(const Pass& pass, const Execution& execution);

/// The same, with something else in the GPU's place.
void run(const Pass& pass, const Execution& execution, GpuOpener open_gpu);

}  // namespace gguf64
