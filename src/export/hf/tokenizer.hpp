#pragma once

#include <map>
#include <string>

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

/// The files, by name, of a tokenizer that gives the original's ids. Throws if there is no rule for it.
std::map<std::string, std::string> tokenizer_files(const Vocabulary& vocabulary, u64 context_length);

}  // namespace gguf64::hf
