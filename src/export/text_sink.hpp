#pragma once

#include "io/output.hpp"
#include "pipeline/product.hpp"

namespace gguf64 {

/// Writes a `# NAME` line and then a row per line, in the shortest digits that read back exactly.
class TextSink : public Sink {
 public:
  TextSink(OutputFile& file, std::span<const Product> products) : file_(file), products_(products) {}

  [[nodiscard]] Needs needs() const override;
  Delivery take(Worker& worker, const Portion& portion) override;

 private:
  OutputFile& file_;
  std::span<const Product> products_;
  u64 written_ = 0;
};

}  // namespace gguf64
