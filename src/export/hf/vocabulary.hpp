#pragma once

#include <vector>

#include "gguf/model.hpp"

namespace gguf64::hf {

struct Token {
  /// As tokenizer.ggml.token_type numbers them.
  enum class Kind : u8 { kUndefined, kNormal, kUnknown, kControl, kUserDefined, kUnused, kByte };

  std::string_view text;
  Kind kind = Kind::kNormal;
  double score = 0;
};

/// The largest vocabularies have a few hundred thousand.
inline constexpr u64 kMaxTokens = u64{1} << 21;

/// A model's tokenizer.ggml.* keys, which are named here without that prefix. The model must outlive it.
class Vocabulary {
 public:
  explicit Vocabulary(const Model& model);

  /// Empty if the model has no tokenizer.
  [[nodiscard]] const std::vector<Token>& tokens() const { return tokens_; }
  [[nodiscard]] bool is_sentencepiece() const { return text("model") == "llama"; }

  /// Of a role such as "bos". An id outside the vocabulary, such as 0xFFFFFFFF, means none.
  [[nodiscard]] std::optional<u64> id_of(std::string_view role) const;

  [[nodiscard]] std::string_view text(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key, bool otherwise) const;
  [[nodiscard]] ItemReader items(std::string_view key) const;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Metadata& metadata() const { return model_.metadata(); }
  [[noreturn]] void refuse(const std::string& what) const;

 private:
  [[nodiscard]] std::optional<Value> find(std::string_view key) const;

  const Model& model_;
  std::vector<Token> tokens_;
};

}  // namespace gguf64::hf
