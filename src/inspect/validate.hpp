#pragma once

#include "gguf/selection.hpp"
#include "pipeline/execution.hpp"

namespace gguf64 {

enum class Verdict : u8 { kValid, kIncomplete, kInvalid };

struct Validation {
  std::vector<Finding> findings;
  u64 tensors = 0;
  u64 checked = 0;      ///< How many of them were read in full.
  bool is_set = false;  ///< Whether it covers the other shards of the file's set too.

  /// `strict` counts a warning as an error.
  [[nodiscard]] Verdict verdict(bool strict = false) const;
};

/// Checks the structure, and every value of the selected tensors. What is wrong with the file, even that it cannot
/// be read, is a finding; only a bad selection throws.
Validation validate(const std::string& path, bool single_shard = false, const Selection& selection = {},
                    const Execution& execution = {});

}  // namespace gguf64
