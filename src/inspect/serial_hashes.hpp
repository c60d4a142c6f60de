// The digests of llama-gguf-hash, and its manifests. Unlike BLAKE3, each must see its bytes in order.
#pragma once

#include <set>

#include "gguf/selection.hpp"
#include "inspect/manifest.hpp"
#include "pipeline/execution.hpp"

namespace gguf64 {

enum class Algorithm : u8 { kXxh64, kSha1, kSha256, kUuid };
using Algorithms = std::set<Algorithm>;

std::optional<Algorithm> algorithm_named(std::string_view name);
std::string_view name_of(Algorithm algorithm);

struct SerialLine {
  Algorithm algorithm;
  std::string digest;
  std::optional<std::string> tensor;  ///< Nothing for all tensors' bytes joined.
  std::string path{};                 ///< Of a line that was read.
};

/// In llama-gguf-hash's order: each tensor's digests, if `per_tensor`, then those of them all.
std::vector<SerialLine> serial_hashes(const Tensors& tensors, const Algorithms& algorithms, bool per_tensor,
                                      const Execution& execution = {});

std::string serial_text(std::span<const SerialLine> lines, const std::string& model_path);

bool is_serial_line(ManifestLine line);

/// A line ends in PATH or PATH:TENSOR, and either may hold colons: the model's `names` tell them apart.
std::vector<SerialLine> parse_serial_lines(std::span<const ManifestLine> lines,
                                           const std::vector<std::string_view>& names);

}  // namespace gguf64
