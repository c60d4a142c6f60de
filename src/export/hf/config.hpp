#pragma once

#include "export/hf/vocabulary.hpp"
#include "export/hf/weights.hpp"

namespace gguf64::hf {

/// config.json and generation_config.json.
Json model_config(Source& source, const Weights& weights, const Vocabulary& vocabulary, Type type);
Json generation_config(const Vocabulary& vocabulary);

}  // namespace gguf64::hf
