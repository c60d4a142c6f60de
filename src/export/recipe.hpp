// Turns what a user asks of some tensors into products.
#pragma once

#include <optional>
#include <vector>

#include "gguf/selection.hpp"
#include "pipeline/product.hpp"

namespace gguf64 {

struct SortRecipe {
  Order order{};
  std::optional<u64> top{};
  bool flat = false;
};

/// Applied in this order: slice, permutation, then the sort or the new type. With nothing set, it copies blocks.
struct Recipe {
  Slice slice{};
  Permutation permutation{};
  std::optional<SortRecipe> sort{};
  std::optional<Type> type{};
  bool converts_all = false;  ///< F64 and integer tensors too, which otherwise pass through.

  static Recipe dequantize(Type type) { return {.type = type}; }

  [[nodiscard]] bool copies() const { return !type && !sort; }
};

/// What the products are for.
enum class Purpose : u8 {
  kArrays,  ///< ComfyUI's tensors get their true shapes.
  kGguf,    ///< Unchanged tensors keep their stored shapes.
  kModel,   ///< As kGguf, and llama.cpp must be able to run the result.
};

/// The tensors must be sound. Throws UsageError if the recipe does not suit one of them.
std::vector<Product> plan_products(const Model& model, const Tensors& tensors, const Recipe& recipe, Purpose purpose,
                                   Observer& observer = Observer::none());

}  // namespace gguf64
