#include "export/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/spared.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

/// The whole tensor under the recipe's slice and permutation.
Expression viewed(const Expression& whole, const Recipe& recipe, Purpose purpose) {
  Expression view = whole.reshaped(whole.origin().true_shape).sliced(recipe.slice).permuted(recipe.permutation);
  if (view.is_strided() || recipe.sort) return view;
  const bool bytes_depend_on_rows = recipe.copies() && !is_flat(whole.type());
  const bool keeps_stored_shape = purpose != Purpose::kArrays || bytes_depend_on_rows;
  return keeps_stored_shape ? whole : view;
}

Product sorted(const Expression& view, const SortRecipe& recipe) {
  const Expression rows = recipe.flat ? view.reshaped({view.count()}) : view;
  const u64 row_length = row_length_of(rows.shape());
  const SortSpec sort{row_length, std::min(row_length, recipe.top.value_or(row_length)), recipe.order};
  return {view.origin().name, rows, sort.index_type(), sort};
}

std::string unit_text(Type type) {
  const TypeInfo& stored = info(type);
  std::string text = fmt::format("{} blocks of {} values", stored.name, stored.block_values);
  if (stored.row_scale_bytes > 0) text = fmt::format("{} rows, which have scales of their own", stored.name);
  if (stored.band_rows > 1) text += fmt::format(", or its groups of {} rows", stored.band_rows);
  return text;
}

void require_copyable(const Expression& view) {
  if (!view.is_strided()) return;
  const Tensor& tensor = view.origin();
  if (is_block(tensor.type()) && !view.as_bytes()) {
    throw UsageError(fmt::format("{}: this view breaks up its {}", tensor.label(), unit_text(tensor.type())),
                     remedies::kConvert);
  }
  for (const Tensor* ingredient : tensor.ingredients) {
    const bool follows_last_axis = ingredient->count() != 1;
    if (!follows_last_axis || view.layout().axes.back() == Layout::dense(tensor.shape).axes.back()) continue;
    throw UsageError(fmt::format("{}: this view would part it from its scale '{}'", tensor.label(), ingredient->name),
                     remedies::kConvert);
  }
}

/// Ingredients are copied whole, beside the views of the tensors that they go into.
std::vector<Product> plan_copies(const Tensors& tensors, const std::vector<Expression>& values, const Recipe& recipe,
                                 Purpose purpose) {
  std::vector<Product> products;
  products.reserve(tensors.size());
  for (const Tensor* tensor : tensors) {
    const bool stands_alone =
        std::ranges::binary_search(values, tensor, {}, [](const Expression& each) { return &each.origin(); });
    const Expression view = viewed(Expression::stored(*tensor), stands_alone ? recipe : Recipe{}, purpose);
    require_copyable(view);
    products.push_back({tensor->name, view, tensor->type()});
  }
  return products;
}

}  // namespace

std::vector<Product> plan_products(const Model& model, const Tensors& tensors, const Recipe& recipe, Purpose purpose,
                                   Observer& observer) {
  const std::vector<Expression> values = model.values(tensors, observer);
  if (recipe.copies()) return plan_copies(tensors, values, recipe, purpose);

  std::vector<Product> products;
  products.reserve(values.size());
  for (const Expression& whole : values) {
    const Expression view = viewed(whole, recipe, purpose);
    const bool converted = recipe.type && (recipe.converts_all || has_f32_values(view.type()));
    products.push_back(recipe.sort ? sorted(view, *recipe.sort)
                                   : Product{view.origin().name, view, converted ? *recipe.type : view.type()});
  }
  // llama.cpp runs no model of indices or integers.
  if (purpose == Purpose::kModel && !recipe.sort && recipe.type != Type::I32)
    spare_for_llama_cpp(model, products, observer);
  for (const Product& product : products) {
    if (product.has_whole_rows()) continue;
    throw UsageError(fmt::format("{} would have the shape {}, whose rows are not whole {} blocks of {} values",
                                 product.origin().label(), shape_text(product.shape()), name_of(product.type),
                                 info(product.type).block_values),
                     remedies::kOtherType);
  }
  return products;
}

}  // namespace gguf64
