#include "export/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/file_sink.hpp"
#include "export/hf/folder.hpp"
#include "export/text_sink.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

void require_fit(std::span<const Product> products, const Recipe& recipe, Format format) {
  for (const Product& product : products) {
    const Tensor& tensor = product.origin();
    if (format != Format::kNpy || !recipe.copies() || tensor.ingredients.empty()) continue;
    throw UsageError(
        fmt::format("{} has the scale '{}', and npy holds one tensor", tensor.label(), tensor.ingredients[0]->name),
        remedies::kConvertToFloats);
  }
  if (format == Format::kNpy && products.size() != 1) {
    throw UsageError(fmt::format("npy holds one tensor, but {} are selected", products.size()), remedies::kSelectOne);
  }
  if (format == Format::kGguf || format == Format::kRaw) return;
  for (const Product& product : products) {
    if (!is_block(product.type)) continue;
    throw UsageError(fmt::format("{} would be {}, which only GGUF and raw can hold", product.origin().label(),
                                 name_of(product.type)),
                     remedies::kConvertToFloats);
  }
}

Container container_for(const Model& model, std::vector<Product>& products, const Recipe& recipe, Format format) {
  if (format == Format::kGguf) return gguf_container(model, products, recipe.sort ? Type::I32 : recipe.type);
  if (format == Format::kNpy) return npy_container(products[0]);
  if (format != Format::kSafetensors) return raw_container(products);
  std::ranges::stable_sort(products, std::greater{},
                           [](const Product& product) { return info(product.type).block_bytes; });
  return safetensors_container(products);
}

}  // namespace

void export_tensors(const Model& model, const Selection& selection, const Recipe& recipe,
                    const Destination& destination, const Execution& execution) {
  const Format format = destination.format;
  if (format == Format::kHf) {
    const bool dequantizes =
        recipe.type && is_float(*recipe.type) && !recipe.sort && recipe.slice.empty() && recipe.permutation.empty();
    if (!dequantizes || !selection.is_everything()) {
      throw UsageError("a Hugging Face folder takes a whole model", remedies::kDequantizeAll);
    }
    hf::export_folder(model, *recipe.type, destination, execution);
    return;
  }
  const Tensors tensors = select_to_write(model, selection, *execution.observer);
  Purpose purpose = Purpose::kArrays;
  if (format == Format::kGguf) {
    purpose = destination.spare && !is_narrowed(model, selection) ? Purpose::kModel : Purpose::kGguf;
  }
  std::vector<Product> products = plan_products(model, tensors, recipe, purpose, *execution.observer);
  require_fit(products, recipe, format);
  if (model.is_rotated() && format != Format::kGguf) {
    execution.observer->warn(model.path() + ": its weights are Hadamard-rotated, and are written as they are");
  }
  const Container container = container_for(model, products, recipe, format);

  OutputFile file(destination.path, {destination.force, destination.sync, model.set_paths()});
  if (format == Format::kText) {
    TextSink sink(file, products);
    produce(products, sink, execution);
  } else {
    if (file.is_terminal()) throw UsageError("will not send binary data to a terminal", remedies::kWriteText);
    FileSink sink;
    sink.add_file(file, container, products);
    produce(products, sink, execution);
  }
  file.commit();
}

}  // namespace gguf64
