#pragma once

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

/// How a byte-level BPE cuts text before it merges.
struct PreTokenizer {
  std::string_view names;      ///< Its values of tokenizer.ggml.pre.
  std::string_view pattern{};  ///< The original tokenizer's, which llama.cpp may only approximate. Empty for GPT-2's.
  bool isolates_digits = false;
  bool takes_whole_words = false;  ///< A word that is a token needs no merges.
  bool adds_bos = false;
  bool is_qwens = false;  ///< Qwen's also applies NFC, which only newer files say.
};

/// Throws if there is no rule for it.
const PreTokenizer& pre_tokenizer_of(const Vocabulary& vocabulary);

}  // namespace gguf64::hf
