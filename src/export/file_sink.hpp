#pragma once

#include "export/containers.hpp"
#include "io/output.hpp"

namespace gguf64 {

/// Writes products into the containers of one or more files, which then advance side by side.
class FileSink : public Sink {
 public:
  /// Writes the header of the file that holds the next products.
  void add_file(OutputFile& file, const Container& container, std::span<const Product> products);

  void prepare(Workload& workload) const override;
  void take(Worker& worker, u64 product, u64 first, const Values& values) override;

 private:
  struct Place {
    const Product* product;
    OutputFile* file;
    u32 lane;
    u64 offset;
    u64 padding;
  };

  std::vector<Place> places_;
  u32 files_ = 0;
  u64 largest_file_ = 0;
  bool streams_ = false;
};

}  // namespace gguf64
