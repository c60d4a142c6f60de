#include "export/hf/merges.hpp"

#include <algorithm>

namespace gguf64::hf {

std::vector<Merge> stored_merges(const Vocabulary& vocabulary, const TokenIds& ids) {
  std::vector<Merge> merges;
  for (const Value& item : vocabulary.items("merges")) {
    const std::string_view line = item.as_string().value_or("");
    const u64 space = std::min(line.size(), line.find(' ', 1));
    const auto& [left, right] =
        merges.emplace_back(line.substr(0, space), line.substr(std::min(line.size(), space + 1)));
    if (!ids.contains(left) || !ids.contains(right) || !ids.contains(std::string(left).append(right))) {
      vocabulary.refuse("the merge '" + std::string(line) + "', whose tokens are not in the vocabulary");
    }
  }
  return merges;
}

std::vector<Merge> merges_from_scores(const Vocabulary& vocabulary, const TokenIds& ids) {
  // Splitting takes the square of a token's length, and SentencePiece's own have at most 512 characters.
  constexpr u64 kLongestToken = 2048;
  std::vector<std::pair<double, Merge>> scored;
  for (const Token& token : vocabulary.tokens()) {
    if (token.kind != Token::Kind::kNormal) continue;
    if (token.text.size() > kLongestToken) vocabulary.refuse("a token of " + counted(token.text.size(), "byte"));
    for (u64 cut = 1; cut < token.text.size(); ++cut) {
      const Merge merge(token.text.substr(0, cut), token.text.substr(cut));
      if (ids.contains(merge.first) && ids.contains(merge.second)) scored.emplace_back(token.score, merge);
    }
  }
  // Among equal scores, as of runs of spaces, llama.cpp keeps growing the leftmost token.
  std::ranges::stable_sort(scored, std::greater{},
                           [](const auto& entry) { return std::pair(entry.first, entry.second.first.size()); });
  std::vector<Merge> merges(scored.size());
  std::ranges::transform(scored, merges.begin(), &std::pair<double, Merge>::second);
  return merges;
}

}  // namespace gguf64::hf
