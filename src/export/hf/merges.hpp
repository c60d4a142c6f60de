// The merges of a BPE model, best first.
#pragma once

#include <unordered_map>

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

using Merge = std::pair<std::string_view, std::string_view>;
using TokenIds = std::unordered_map<std::string_view, u64>;

std::vector<Merge> stored_merges(const Vocabulary& vocabulary, const TokenIds& ids);

/// SentencePiece joins whichever neighbours make the best-scored token, so every way to split a token is a merge.
std::vector<Merge> merges_from_scores(const Vocabulary& vocabulary, const TokenIds& ids);

}  // namespace gguf64::hf
