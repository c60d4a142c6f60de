// What this process may use, within its affinity, its resource limits and its control group.
#pragma once

#include "kernels/base/integers.hpp"

namespace gguf64 {

u32 usable_cores();
u64 usable_memory();

/// How long one core takes to copy memory. Measured on the first call, which takes a few milliseconds.
double seconds_per_copied_byte();

}  // namespace gguf64
