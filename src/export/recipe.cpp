#include "export/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/spared.hpp"

namespace gguf64 {
namespace {

/// The tensor under the recipe's view, in its own type.
Product viewed(const View& whole, const Recipe& recipe, Purpose purpose) {
  const Tensor& tensor = *whole.tensor;
  const View true_shaped = whole.reshaped(tensor.true_shape);
  const View view = true_shaped.sliced(recipe.slice).permuted(recipe.permutation);
  const bool rearranged = view.layout != true_shaped.layout || recipe.sort;
  return {tensor.name, rearranged || purpose == Purpose::kArrays ? view : whole, tensor.type(), std::nullopt,
          rearranged};
}

Product sorted(Product product, const SortRecipe& recipe) {
  const Shape shape = product.view.shape();
  const u64 row_length = recipe.flat || shape.empty() ? product.view.count() : shape[0];
  product.sort = {row_length, std::min(row_length, recipe.top.value_or(row_length)), recipe.order};
  if (recipe.flat) product.dimensions = Shape{row_length};
  product.type = product.sort->index_type();
  return product;
}

void require_copyable(const Product& product) {
  if (!product.rearranged) return;
  const Tensor& tensor = *product.view.tensor;
  if (!product.view.keeps_blocks()) {
    throw UsageError(fmt::format("{}: this view breaks up its {} blocks of {} values; add --dtype", tensor.label(),
                                 tensor.type_name(), info(tensor.type()).block_values));
  }
  const bool scaled_by_last_axis = tensor.companion != nullptr && tensor.companion->count() != 1;
  if (scaled_by_last_axis && product.view.layout.axes.back() != Layout::dense(tensor.shape).axes.back()) {
    throw UsageError(fmt::format("{}: this view would part it from its scale '{}'; add --dtype", tensor.label(),
                                 tensor.companion->name));
  }
}

std::vector<Product> plan_copies(const Tensors& tensors, const Recipe& recipe, Purpose purpose) {
  const Tensors owners = without_companions(tensors);
  std::vector<Product> products;
  for (const Tensor* tensor : tensors) {
    const bool is_companion = !std::ranges::binary_search(owners, tensor);
    products.push_back(viewed(View::of_blocks(*tensor), is_companion ? Recipe{} : recipe, purpose));
    require_copyable(products.back());
  }
  return products;
}

}  // namespace

std::vector<Product> plan_products(const Model& model, const Tensors& tensors, const Recipe& recipe, Purpose purpose,
                                   Observer& observer) {
  if (!recipe.type && !recipe.sort) return plan_copies(tensors, recipe, purpose);

  std::vector<Product> products;
  for (const Tensor* tensor : without_companions(tensors)) {
    Product product = viewed(View::of_values(*tensor), recipe, purpose);
    if (recipe.type && (recipe.converts_all || has_f32_values(tensor->type()))) product.type = *recipe.type;
    products.push_back(recipe.sort ? sorted(std::move(product), *recipe.sort) : std::move(product));
  }
  // llama.cpp runs no model of indices or integers.
  if (purpose == Purpose::kModel && !recipe.sort && recipe.type != Type::I32)
    spare_for_llama_cpp(model, products, observer);
  for (const Product& product : products) {
    if (product.has_whole_rows()) continue;
    throw UsageError(fmt::format(
        "{} would have the shape {}, whose rows are not whole {} blocks of {} values; choose another --dtype",
        product.view.tensor->label(), shape_text(product.shape()), name_of(product.type),
        info(product.type).block_values));
  }
  return products;
}

}  // namespace gguf64
