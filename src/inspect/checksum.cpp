#include "inspect/checksum.hpp"

#include <deque>

#include "pipeline/worker.hpp"

namespace gguf64 {
namespace {

class DigestSink : public Sink {
 public:
  explicit DigestSink(std::span<const Product> products) {
    for (const Product& product : products) messages_.emplace_back(product.bytes());
  }

  /// BLAKE3 would have to hold the ends of every run of a tile.
  [[nodiscard]] Needs needs() const override { return {.arrival = Arrival::kAsRanges, .fetches = false}; }

  Delivery take(Worker& worker, const Portion& portion) override {
    Blake3& message = messages_[portion.product];
    const auto part = std::make_shared<Blake3>(message.size());
    worker.backend().hash(portion.values, portion.type, bytes_of(portion.type, portion.region.offset), *part);
    return [&message, part](u32 /*stage*/) { message.add(*part); };
  }

  [[nodiscard]] std::string digest(u64 product) const { return hex_text(messages_[product].digest()); }

 private:
  std::deque<Blake3> messages_;
};

/// `describe(product)` gives the type and the shape of its line.
template <class Describe>
Manifest manifest_of(std::span<const Product> products, const Execution& execution, Describe describe) {
  DigestSink sink(products);
  produce(products, sink, execution);
  Manifest manifest;
  for (u64 i = 0; i < products.size(); ++i) {
    const auto [type, shape] = describe(products[i]);
    manifest.push_back({sink.digest(i), std::string(name_of(type)), shape_text(shape), products[i].name});
  }
  sort_manifest(manifest);
  return manifest;
}

Manifest manifest_of_results(const Model& model, const Tensors& tensors, const Recipe& recipe,
                             const Execution& execution) {
  return manifest_of(plan_products(model, tensors, recipe, Purpose::kGguf, *execution.observer), execution,
                     [](const Product& product) { return std::pair(product.type, product.shape()); });
}

Manifest manifest_of_file_bytes(const Tensors& tensors, const Execution& execution) {
  std::vector<Product> products;
  for (const Tensor* tensor : tensors) products.push_back({tensor->name, Expression::file_bytes(*tensor), Type::I8});
  return manifest_of(products, execution,
                     [](const Product& product) { return std::pair(product.origin().type(), product.origin().shape); });
}

}  // namespace

Manifest checksum_tensors(const Model& model, const Tensors& tensors, const ChecksumOptions& options,
                          const Execution& execution) {
  Manifest manifest = options.values ? manifest_of_results(model, tensors, Recipe::dequantize(Type::F32), execution)
                                     : manifest_of_file_bytes(tensors, execution);
  if (!options.metadata) return manifest;

  for (const Metadata::Entry& entry : model.metadata().entries()) {
    if (describes_storage(entry.key)) continue;
    std::string bytes;
    append_field(bytes, u32{static_cast<u8>(entry.type)});
    bytes += entry.bytes;
    const Digest digest = Blake3::of({offset_by(bytes.data(), 0), bytes.size()});
    manifest.push_back({hex_text(digest), std::string(ManifestEntry::kKeyType), "1", entry.key});
  }
  sort_manifest(manifest);
  return manifest;
}

Manifest checksum(const Model& model, const Selection& selection, const ChecksumOptions& options,
                  const Execution& execution) {
  return checksum_tensors(model, select_sound(model, selection, *execution.observer),
                          {options.values, options.metadata && selection.part == 1}, execution);
}

Manifest checksum_products(const Model& model, const Selection& selection, const Recipe& recipe,
                           const Execution& execution) {
  return manifest_of_results(model, select_sound(model, selection, *execution.observer), recipe, execution);
}

}  // namespace gguf64
