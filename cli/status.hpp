#pragma once

#include "kernels/base/integers.hpp"

namespace gguf64::cli {

/// The program's exit status.
enum class Status : u8 { kDone = 0, kBadData = 1, kBadUsage = 2, kNoVerdict = 3 };

/// A fault that was found outranks one that could not be looked for.
constexpr Status graver(Status a, Status b) { return a == Status::kDone || (b != Status::kDone && b < a) ? b : a; }

}  // namespace gguf64::cli
