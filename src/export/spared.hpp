// What a converted model needs if llama.cpp is to run it.
#pragma once

#include <vector>

#include "gguf/model.hpp"
#include "pipeline/product.hpp"

namespace gguf64 {

/// Gives the products that llama.cpp cannot take in their new type one that it can, and leaves out those that it
/// would refuse. The observer hears which.
void spare_for_llama_cpp(const Model& model, std::vector<Product>& products, Observer& observer);

}  // namespace gguf64
