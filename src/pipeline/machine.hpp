// What this process may use, within its affinity, its resource limits and its control group.
#pragma once

#include "kernels/base/integers.hpp"

namespace gguf64 {

u32 usable_cores();
u64 usable_memory();

}  // namespace gguf64
