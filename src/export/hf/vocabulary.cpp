#include "export/hf/vocabulary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "export/hf/end_markers.hpp"
#include "remedies.hpp"

namespace gguf64::hf {

Vocabulary::Vocabulary(const Model& model) : model_(model) {
  using enum Token::Kind;
  ItemReader kinds = items("token_type");
  ItemReader scores = items("scores");
  for (ItemReader texts = items("tokens"); const auto text = texts.next();) {
    Token& token = tokens_.emplace_back(Token{text->as_string().value_or("")});
    if (const auto kind = kinds.next()) {
      const u64 number = kind->as_unsigned().value_or(0);
      token.kind = number <= static_cast<u8>(kByte) ? static_cast<Token::Kind>(number) : kUndefined;
    }
    if (token.kind == kNormal && is_marker(token.text)) token.kind = kControl;
    if (const auto score = scores.next()) token.score = score->as_number().value_or(0);
    if (std::isnan(token.score)) token.score = 0;
    if (tokens_.size() > kMaxTokens) {
      throw Error(fmt::format("{}: its tokens are over the limit of {}", model.path(), kMaxTokens));
    }
  }
}

std::optional<u64> Vocabulary::id_of(std::string_view role) const {
  static const std::map<std::string_view, u64> kSentencePieceDefaults{{"unknown", 0}, {"bos", 1}, {"eos", 2}};
  const auto value = find(std::string(role) + "_token_id");
  std::optional<u64> id = value ? value->as_unsigned() : std::nullopt;
  if (!value && is_sentencepiece() && kSentencePieceDefaults.contains(role)) id = kSentencePieceDefaults.at(role);
  return id < tokens_.size() ? id : std::nullopt;
}

std::optional<Value> Vocabulary::find(std::string_view key) const {
  return metadata().find("tokenizer.ggml." + std::string(key));
}

std::string_view Vocabulary::text(std::string_view key) const {
  const auto value = find(key);
  return value ? value->as_string().value_or("") : "";
}

bool Vocabulary::flag(std::string_view key, bool otherwise) const {
  const auto value = find(key);
  return value ? value->as_bool().value_or(otherwise) : otherwise;
}

ItemReader Vocabulary::items(std::string_view key) const { return ItemReader(find(key)); }

void Vocabulary::refuse(const std::string& what) const {
  throw Error(model_.path() + ": no verified rule exports " + what, remedies::kSkipTokenizer);
}

}  // namespace gguf64::hf
