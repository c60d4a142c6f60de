// The merges of a BPE model, best first.
#pragma once

#include <unordered_map>

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

using Merge = std::pair<std::string_view, std::string_view>;
using TokenIds = std::unordered_map<std::string_view, u64>;

/// Those that the file has, or else those that SentencePiece's scores imply. Throws if they are past a limit.
std::vector<Merge> merges_of(const Vocabulary& vocabulary, const TokenIds& ids);

}  // namespace gguf64::hf
