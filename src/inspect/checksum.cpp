#include "inspect/checksum.hpp"

#include <deque>

#include "gguf/companions.hpp"

namespace gguf64 {
namespace {

class DigestSink : public Sink {
 public:
  explicit DigestSink(std::span<const Product> products) : products_(products) {
    for (const Product& product : products) messages_.emplace_back(product.bytes());
  }

  void prepare(Workload& workload) const override {
    for (Job& job : workload.jobs) {
      if (job.work == Work::kMove) job.work = Work::kHashBytes;
      if (job.work == Work::kConvert) job.work = Work::kHashValues;
      const double hashed = std::exchange(job.result_bytes, 0);
      if (job.work == Work::kSort) job.scratch_bytes += hashed;
    }
  }

  void take(Worker& worker, u64 product, u64 first, const Values& values) override {
    const Type type = products_[product].type;
    worker.backend().hash(values, type, bytes_of(type, first), messages_[product]);
  }

  [[nodiscard]] Manifest manifest() const {
    Manifest entries;
    for (u64 i = 0; i < products_.size(); ++i) {
      const Product& product = products_[i];
      entries.push_back({hex_text(messages_[i].digest()), std::string(name_of(product.type)),
                         shape_text(product.shape()), product.name});
    }
    sort_manifest(entries);
    return entries;
  }

 private:
  std::span<const Product> products_;
  std::deque<Blake3> messages_;
};

Manifest digests_of(std::span<const Product> products, const Execution& execution) {
  DigestSink sink(products);
  produce(products, sink, execution);
  return sink.manifest();
}

}  // namespace

Manifest checksum_tensors(const Model& model, const Tensors& tensors, const ChecksumOptions& options,
                          const Execution& execution) {
  if (options.values) require_companions_in_reach(model, tensors, *execution.observer);
  std::vector<Product> products =
      plan_products(model, tensors, options.values ? Recipe::dequantize(Type::F32) : Recipe{}, Purpose::kGguf);
  for (Product& product : products) product.view.keeps_byte_order = !options.values;
  Manifest manifest = digests_of(products, execution);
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
  const Tensors tensors = select_for_values(model, selection, *execution.observer);
  return digests_of(plan_products(model, tensors, recipe, Purpose::kGguf), execution);
}

}  // namespace gguf64
