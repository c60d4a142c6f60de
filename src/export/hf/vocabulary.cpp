#include "export/hf/vocabulary.hpp"

#include <cmath>
#include <map>

namespace gguf64::hf {

Vocabulary::Vocabulary(const Model& model) : model_(model) {
  const std::vector<Value> kinds = items("token_type");
  const std::vector<Value> scores = items("scores");
  for (const Value& text : items("tokens")) {
    const u64 id = tokens_.size();
    const u64 kind = id < kinds.size() ? kinds[id].as_unsigned().value_or(0) : 1;
    const double score = id < scores.size() ? scores[id].as_number().value_or(0) : 0;
    tokens_.push_back({text.as_string().value_or(""),
                       static_cast<Token::Kind>(kind <= static_cast<u8>(Token::Kind::kByte) ? kind : 0),
                       std::isnan(score) ? 0 : score});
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

std::vector<Value> Vocabulary::items(std::string_view key) const {
  const auto value = find(key);
  return value && value->is_array() ? value->items() : std::vector<Value>{};
}

void Vocabulary::refuse(const std::string& what) const {
  throw Error(model_.path() + ": no verified rule exports " + what + "; --no-tokenizer exports the rest");
}

}  // namespace gguf64::hf
