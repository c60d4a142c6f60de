#pragma once

#include <mutex>

#include "export/containers.hpp"
#include "io/output.hpp"

namespace gguf64 {

/// Writes products into the containers of one or more files, which then advance side by side.
class FileSink : public Sink {
 public:
  /// Writes the header of the file that holds the next products.
  void add_file(OutputFile& file, const Container& container, std::span<const Product> products);

  [[nodiscard]] Needs needs() const override { return {streams_ ? Arrival::kInOrder : Arrival::kAsTiles}; }
  [[nodiscard]] u32 track_of(u64 product) const override { return slots_[product].track; }
  Delivery take(Worker& worker, const Portion& portion) override;

 private:
  struct Slot {
    OutputFile* file;
    u32 track;
    u64 offset;
    u64 bytes;
    u64 padding;
  };

  std::vector<Slot> slots_;
  u32 files_ = 0;
  bool streams_ = false;
  /// Workers that write their tiles' many runs at once only wait for each other, and then all compute at once too.
  std::mutex tile_mutex_;
};

}  // namespace gguf64
