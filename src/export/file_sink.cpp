#include "export/file_sink.hpp"

#include "pipeline/worker.hpp"

namespace gguf64 {

void FileSink::add_file(OutputFile& file, const Container& container, std::span<const Product> products) {
  file.reserve(container.offsets.back());
  file.write(0, container.header);
  for (u64 i = 0; i < products.size(); ++i) {
    const u64 offset = container.offsets[i];
    const u64 bytes = products[i].bytes();
    slots_.push_back({&file, files_, offset, bytes, container.offsets[i + 1] - offset - bytes});
  }
  ++files_;
  streams_ |= file.is_stream();
}

Delivery FileSink::take(Worker& worker, const Portion& portion) {
  const std::span<const u8> bytes = worker.fetch(portion.values, portion.type);
  return [this, &slot = slots_[portion.product], bytes, type = portion.type, region = portion.region](u32 /*stage*/) {
    std::unique_lock lock(tile_mutex_, std::defer_lock);
    if (region.span() != region.count()) lock.lock();
    scatter_bytes(bytes, type, region, [&](u64 offset, std::span<const u8> run) {
      slot.file->write(slot.offset + offset, run);
      const bool ends_product = offset + run.size() == slot.bytes;
      if (ends_product) slot.file->write(slot.offset + slot.bytes, std::string(slot.padding, '\0'));
    });
  };
}

}  // namespace gguf64
