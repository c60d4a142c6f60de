#include "export/hf/merges.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gguf64::hf {
namespace {

// Tokens such as a, aa, aaa and so on can be split in so many ways that their merges are far larger than they are.
constexpr u64 kMaxMerges = u64{1} << 21;
constexpr u64 kMaxMergeBytes = 32 * kMiB;

/// Splitting takes the square of a token's length, and SentencePiece's own have at most 512 characters.
constexpr u64 kLongestToken = 2048;

class MergeList {
 public:
  explicit MergeList(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  void add(Merge merge) {
    merges_.push_back(merge);
    bytes_ += merge.first.size() + merge.second.size();
    if (merges_.size() <= kMaxMerges && bytes_ <= kMaxMergeBytes) return;
    throw Error(
        fmt::format("{}: its tokenizer's merges are over the limit of {}, or of {}; --no-tokenizer exports the rest",
                    vocabulary_.model().path(), kMaxMerges, size_text(kMaxMergeBytes)));
  }

  std::vector<Merge> take() { return std::move(merges_); }

 private:
  const Vocabulary& vocabulary_;
  std::vector<Merge> merges_;
  u64 bytes_ = 0;
};

std::vector<Merge> stored_merges(const Vocabulary& vocabulary, const TokenIds& ids) {
  MergeList merges(vocabulary);
  for (ItemReader lines = vocabulary.items("merges"); const auto item = lines.next();) {
    const std::string_view line = item->as_string().value_or("");
    const u64 space = std::min(line.size(), line.find(' ', 1));
    const std::string_view left = line.substr(0, space);
    const std::string_view right = line.substr(std::min(line.size(), space + 1));
    if (!ids.contains(left) || !ids.contains(right) || !ids.contains(std::string(left).append(right))) {
      vocabulary.refuse("the merge '" + std::string(line) + "', whose tokens are not in the vocabulary");
    }
    merges.add({left, right});
  }
  return merges.take();
}

/// A converter that had no tokenizer.model writes these in place of scores.
bool lacks_scores(const Vocabulary& vocabulary) {
  return std::ranges::all_of(vocabulary.tokens(), [](const Token& token) {
    return token.kind != Token::Kind::kNormal || token.score == 0 || token.score == -1000;
  });
}

/// SentencePiece joins whichever neighbours make the best token, so every way to split a token is a merge. They come
/// in the order of their tokens' ids, and each token's with the longest left half first.
std::vector<Merge> splits_by_id(const Vocabulary& vocabulary, const TokenIds& ids) {
  MergeList merges(vocabulary);
  for (const Token& token : vocabulary.tokens()) {
    if (token.kind != Token::Kind::kNormal) continue;
    if (token.text.size() > kLongestToken) vocabulary.refuse("a token of " + counted(token.text.size(), "byte"));
    for (u64 cut = token.text.size(); cut-- > 1;) {
      const Merge merge(token.text.substr(0, cut), token.text.substr(cut));
      if (ids.contains(merge.first) && ids.contains(merge.second)) merges.add(merge);
    }
  }
  return merges.take();
}

std::vector<Merge> by_score(const std::vector<Merge>& merges, const Vocabulary& vocabulary, const TokenIds& ids) {
  std::vector<std::pair<double, Merge>> scored;
  for (const Merge& merge : merges) {
    const std::string_view whole(merge.first.data(), merge.first.size() + merge.second.size());
    scored.emplace_back(vocabulary.tokens()[ids.at(whole)].score, merge);
  }
  // Among equal scores, as of runs of spaces, llama.cpp keeps growing the leftmost token.
  std::ranges::stable_sort(scored, std::greater{},
                           [](const auto& entry) { return std::pair(entry.first, entry.second.first.size()); });
  std::vector<Merge> sorted(scored.size());
  std::ranges::transform(scored, sorted.begin(), &std::pair<double, Merge>::second);
  return sorted;
}

}  // namespace

std::vector<Merge> merges_of(const Vocabulary& vocabulary, const TokenIds& ids) {
  if (!vocabulary.is_sentencepiece()) return stored_merges(vocabulary, ids);
  if (!lacks_scores(vocabulary)) return by_score(splits_by_id(vocabulary, ids), vocabulary, ids);
  std::vector<Merge> stored = stored_merges(vocabulary, ids);
  return stored.empty() ? splits_by_id(vocabulary, ids) : stored;
}

}  // namespace gguf64::hf
