#include "gguf/tensor.hpp"

#include <algorithm>
#include <unordered_set>

namespace gguf64 {

u64 Tensor::count() const { return count_of(shape).value_or(0); }

Bands Tensor::bands() const { return {info(type()), row_length_of(shape)}; }

Shape Tensor::coordinates_of(u64 index) const {
  Shape coordinates;
  for (const u64 extent : shape) {
    coordinates.push_back(index % extent);
    index /= extent;
  }
  return coordinates;
}

std::string Tensor::type_name() const {
  return known_type ? std::string(name_of(*known_type)) : "unknown(" + std::to_string(type_id) + ")";
}

std::string Tensor::label() const { return file->path() + ": tensor '" + name + "'"; }

Finding Tensor::finding(Code code, const std::string& predicate) const {
  return {code, label() + " " + predicate, name};
}

Tensors without_ingredients(Tensors tensors) {
  std::unordered_set<const Tensor*> ingredients;
  for (const Tensor* tensor : tensors) ingredients.insert(tensor->ingredients.begin(), tensor->ingredients.end());
  std::erase_if(tensors, [&](const Tensor* tensor) { return ingredients.contains(tensor); });
  return tensors;
}

std::optional<u64> count_of(const Shape& shape) {
  // An empty tensor's other dimensions must be possible too, or its strides would wrap.
  u64 count = 1;
  bool is_empty = false;
  for (const u64 extent : shape) {
    is_empty |= extent == 0;
    const std::optional<u64> product = checked_product(count, std::max<u64>(extent, 1));
    if (!product) return std::nullopt;
    count = *product;
  }
  return is_empty ? 0 : count;
}

u64 row_length_of(const Shape& shape) { return shape.empty() ? 1 : shape[0]; }

std::optional<u64> size_of(Type type, const Shape& shape) {
  const std::optional<u64> count = count_of(shape);
  // An empty tensor's band must be possible too.
  if (!count || !checked_product(row_length_of(shape), info(type).band_rows)) return std::nullopt;
  const Bands bands(info(type), row_length_of(shape));
  return checked_product(*count / bands.values(), bands.bytes());
}

std::string without_layer(std::string_view name) {
  constexpr std::string_view kLayers = "blk.";
  const u64 number_end = name.starts_with(kLayers) ? name.find('.', kLayers.size()) : std::string_view::npos;
  return number_end == std::string_view::npos ? std::string(name) : "blk.*" + std::string(name.substr(number_end));
}

Shape trimmed(Shape shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

}  // namespace gguf64
