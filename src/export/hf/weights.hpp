#pragma once

#include <map>

#include "export/hf/source.hpp"
#include "pipeline/product.hpp"

namespace gguf64::hf {

/// A model's tensors under transformers' names, with the converter's changes undone.
struct Weights {
  std::vector<Product> products;
  std::map<std::string_view, bool> bias_switches;
  bool tied = false;
};

Weights plan_weights(Source& source, Type type);

}  // namespace gguf64::hf
