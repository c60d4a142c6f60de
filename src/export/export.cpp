#include "export/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/file_sink.hpp"
#include "export/hf/folder.hpp"
#include "export/text_sink.hpp"

namespace gguf64 {
namespace {

void require_fit(std::span<const Product> products, Format format) {
  for (const Product& product : products) {
    const Tensor& tensor = *product.view.tensor;
    if (format != Format::kNpy || tensor.companion == nullptr || product.view.factors) continue;
    throw UsageError(fmt::format("{} has the scale '{}', and npy holds one tensor; --dtype multiplies the two",
                                 tensor.label(), tensor.companion->name));
  }
  if (format == Format::kNpy && products.size() != 1) {
    throw UsageError(fmt::format("npy holds one tensor, but {} are selected; pick one with -t, or write safetensors",
                                 products.size()));
  }
  if (format == Format::kGguf || format == Format::kRaw) return;
  for (const Product& product : products) {
    if (!is_block(product.type)) continue;
    throw UsageError(fmt::format("{} would be {}, which only GGUF and raw can hold; use --dtype f32, f16 or bf16",
                                 product.view.tensor->label(), name_of(product.type)));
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
      throw UsageError("--format hf takes a whole model, from dequantize; leave out -t, -x, --part and --slice");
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
  require_fit(products, format);
  if (model.is_rotated() && format != Format::kGguf) {
    execution.observer->warn(model.path() + ": its weights are Hadamard-rotated, and are written as they are");
  }
  const Container container = container_for(model, products, recipe, format);

  OutputFile file(destination.path, {destination.force, destination.sync, model.set_paths()});
  if (format == Format::kText) {
    TextSink sink(file, products);
    produce(products, sink, execution);
  } else {
    if (file.is_terminal())
      throw UsageError("will not send binary data to a terminal; redirect it, or use --format text");
    FileSink sink;
    sink.add_file(file, container, products);
    produce(products, sink, execution);
  }
  file.commit();
}

}  // namespace gguf64
