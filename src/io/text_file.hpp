#pragma once

#include <string>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// All of a small file or a pipe; "-" is stdin. Throws if it has more than `limit` bytes.
std::string read_whole(const std::string& path, u64 limit);

}  // namespace gguf64
