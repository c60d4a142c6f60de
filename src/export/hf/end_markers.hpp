// Tokens that are known by their text, since files often neither type them as markers nor list them all.
#pragma once

#include "export/hf/vocabulary.hpp"

namespace gguf64::hf {

/// Whether a token with this text is a marker, even if it is typed as a normal one.
bool is_marker(std::string_view text);

/// The ids at which generation stops, the model's own first.
std::vector<u64> end_ids(const Vocabulary& vocabulary);

}  // namespace gguf64::hf
