// The binary formats, each as a header and the place of every product after it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gguf/model.hpp"
#include "pipeline/product.hpp"

namespace gguf64 {

struct Container {
  std::string header;
  std::vector<u64> offsets;  ///< Of each product, and then of the end. Zeros fill what a product leaves.
};

Container raw_container(std::span<const Product> products);
Container npy_container(const Product& product);

/// Wider types should come first, so that every tensor is aligned.
Container safetensors_container(std::span<const Product> products);

/// Version 3, little-endian, with the model's metadata. `converted_to` is the new type of its matrices, if any.
Container gguf_container(const Model& model, std::span<const Product> products, std::optional<Type> converted_to);

}  // namespace gguf64
