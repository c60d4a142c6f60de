// Checks a model against a manifest, ours or llama-gguf-hash's.
#pragma once

#include "inspect/checksum.hpp"

namespace gguf64 {

struct Mismatch {
  enum class Kind : u8 { kFailed, kMissing, kUnlisted };
  std::string name;
  Kind kind;
};

struct CheckReport {
  u64 matched = 0;
  std::vector<Mismatch> mismatches;
  bool may_be_of_values = false;     ///< Stored bytes were checked, against lines that give F32 for other types.
  bool may_be_of_one_shard = false;  ///< A whole set failed, against lines that do not say which shard they are of.
};

/// Compares the selected tensors with the selected lines of a manifest's text. Part 1 answers for the keys, and for
/// lines whose tensor the model lacks.
CheckReport check(const Model& model, const Selection& selection, std::string_view text, const std::string& path,
                  const ChecksumOptions& options = {}, const Execution& execution = {});

}  // namespace gguf64
