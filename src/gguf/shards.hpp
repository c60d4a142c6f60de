#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// The files of a set, by their names: PREFIX-00001-of-00003.gguf and so on.
struct ShardNames {
  std::vector<std::string> paths;
  u64 own = 0;  ///< Which of them was given.

  /// Nothing if neither the path, nor the file that it links to, is named as a shard.
  static std::optional<ShardNames> of(const std::string& path);
};

}  // namespace gguf64
