#pragma once

#include <string>

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

struct TokenizerFiles {
  std::string tokenizer;  ///< tokenizer.json
  std::string config;     ///< tokenizer_config.json
};

/// A tokenizer that gives llama.cpp's ids. Throws if there is no rule for it.
TokenizerFiles tokenizer_files(const Vocabulary& vocabulary, u64 context_length);

}  // namespace gguf64::hf
