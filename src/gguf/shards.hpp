#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.hpp"

namespace gguf64 {

/// The parts of PREFIX-00001-of-00003.gguf.
struct ShardName {
  std::string_view prefix;
  u64 number;  ///< From 1.
  u64 count;

  static std::optional<ShardName> parse(std::string_view path);
};

/// The files of a set, by their names.
struct ShardNames {
  std::vector<std::string> paths;
  u64 own = 0;  ///< Which of them was given.

  /// By the file's first alias that names a shard with others beside it, or else by the first that names a shard at
  /// all.
  static std::optional<ShardNames> of(const Store& file);
};

}  // namespace gguf64
