#include "export/file_sink.hpp"

#include "pipeline/costs.hpp"

namespace gguf64 {

void FileSink::add_file(OutputFile& file, const Container& container, std::span<const Product> products) {
  file.reserve(container.offsets.back());
  file.write(0, container.header);
  for (u64 i = 0; i < products.size(); ++i) {
    const u64 offset = container.offsets[i];
    places_.push_back({&products[i], &file, files_, offset, container.offsets[i + 1] - offset - products[i].bytes()});
  }
  ++files_;
  streams_ |= file.is_stream();
  if (file.is_stream() || !file.is_direct()) largest_file_ = std::max(largest_file_, container.offsets.back());
}

void FileSink::prepare(Workload& workload) const {
  for (u64 i = 0; i < places_.size(); ++i) workload.jobs[i].lane = places_[i].lane;
  if (streams_) workload.turns = kTurn + 1;
  workload.serial_seconds = seconds_to_write(largest_file_);
}

void FileSink::take(Worker& worker, u64 product, u64 first, const Values& values) {
  const Place& place = places_[product];
  const Type type = place.product->type;
  const std::span<const u8> bytes = worker.fetch(values, type);
  const auto write = [&] {
    const u64 offset = place.offset + bytes_of(type, first);
    place.file->write(offset, bytes);
    if (first + values.count == place.product->count())
      place.file->write(offset + bytes.size(), std::string(place.padding, '\0'));
  };
  if (streams_) {
    worker.in_turn(kTurn, write);
  } else {
    write();
  }
}

}  // namespace gguf64
