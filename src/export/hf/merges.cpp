#include "export/hf/merges.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "remedies.hpp"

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

  void add(Merge merge, double score) {
    merges_.emplace_back(score, merge);
    bytes_ += merge.first.size() + merge.second.size();
    if (merges_.size() <= kMaxMerges && bytes_ <= kMaxMergeBytes) return;
    throw Error(fmt::format("{}: its tokenizer's merges are over the limit of {}, or of {}", vocabulary_.model().path(),
                            kMaxMerges, size_text(kMaxMergeBytes)),
                remedies::kSkipTokenizer);
  }

  std::vector<Merge> best_first() {
    // Among equal scores, as of runs of spaces, llama.cpp keeps growing the leftmost token.
    std::ranges::stable_sort(merges_, std::greater{},
                             [](const Scored& entry) { return std::pair(entry.first, entry.second.first.size()); });
    std::vector<Merge> sorted(merges_.size());
    std::ranges::transform(merges_, sorted.begin(), &Scored::second);
    return sorted;
  }

 private:
  using Scored = std::pair<double, Merge>;

  const Vocabulary& vocabulary_;
  std::vector<Scored> merges_;
  u64 bytes_ = 0;
};

std::vector<Merge> stored_merges(const Vocabulary& vocabulary, const TokenIds& ids) {
  MergeList merges(vocabulary);
  double score = 0;
  for (ItemReader lines = vocabulary.items("merges"); const auto item = lines.next();) {
    const std::string_view line = item->as_string().value_or("");
    const u64 space = std::min(line.size(), line.find(' ', 1));
    const std::string_view left = line.substr(0, space);
    const std::string_view right = line.substr(std::min(line.size(), space + 1));
    if (!ids.contains(left) || !ids.contains(right) || !ids.contains(std::string(left).append(right))) {
      vocabulary.refuse("the merge '" + std::string(line) + "', whose tokens are not in the vocabulary");
    }
    merges.add({left, right}, --score);
  }
  return merges.best_first();
}

/// A converter that had no tokenizer.model writes these in place of scores.
bool lacks_scores(const Vocabulary& vocabulary) {
  return std::ranges::all_of(vocabulary.tokens(), [](const Token& token) {
    return token.kind != Token::Kind::kNormal || token.score == 0 || token.score == -1000;
  });
}

/// `score_of(id)` gives a token's score.
template <class ScoreOf>
std::vector<Merge> merges_by_score(const Vocabulary& vocabulary, const TokenIds& ids, ScoreOf score_of) {
  // SentencePiece joins whichever neighbours make the best-scored token, so every way to split a token is a merge.
  MergeList merges(vocabulary);
  for (u64 id = 0; id < vocabulary.tokens().size(); ++id) {
    const Token& token = vocabulary.tokens()[id];
    if (token.kind != Token::Kind::kNormal) continue;
    if (token.text.size() > kLongestToken) vocabulary.refuse("a token of " + counted(token.text.size(), "byte"));
    for (u64 cut = 1; cut < token.text.size(); ++cut) {
      const Merge merge(token.text.substr(0, cut), token.text.substr(cut));
      if (ids.contains(merge.first) && ids.contains(merge.second)) merges.add(merge, score_of(id));
    }
  }
  return merges.best_first();
}

/// Training gives ids in the order of scores. Llama 2's and Mistral's runs of spaces were then ranked last.
double likely_score(const Vocabulary& vocabulary, u64 id) {
  const std::vector<Token>& tokens = vocabulary.tokens();
  constexpr u64 kLlama2Tokens = 32000;
  constexpr u64 kFirstAfterBytes = 259;
  const bool like_llama2 = tokens.size() >= kLlama2Tokens && tokens[kFirstAfterBytes].text == "▁▁";
  const bool only_spaces = tokens[id].text.starts_with("▁▁") && tokens[id].text.ends_with("▁");
  return -static_cast<double>(like_llama2 && only_spaces ? tokens.size() : id);
}

}  // namespace

std::vector<Merge> merges_of(const Vocabulary& vocabulary, const TokenIds& ids) {
  if (!vocabulary.is_sentencepiece()) return stored_merges(vocabulary, ids);
  if (!lacks_scores(vocabulary)) {
    return merges_by_score(vocabulary, ids, [&](u64 id) { return vocabulary.tokens()[id].score; });
  }
  if (vocabulary.items("merges").next()) return stored_merges(vocabulary, ids);
  return merges_by_score(vocabulary, ids, [&](u64 id) { return likely_score(vocabulary, id); });
}

}  // namespace gguf64::hf
