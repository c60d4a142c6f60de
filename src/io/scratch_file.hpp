#pragma once

#include <span>

#include "io/descriptor.hpp"
#include "io/store.hpp"

namespace gguf64 {

/// A private file in the folder for temporary files. It has no name, so nothing stays behind it.
class ScratchFile {
 public:
  /// Claims so many bytes, or throws.
  explicit ScratchFile(u64 bytes);

  /// Safe from several threads.
  void write(u64 offset, std::span<const u8> bytes) const;

  /// What was written. It lasts as long as this does.
  [[nodiscard]] std::unique_ptr<Store> contents() const;

 private:
  std::string folder_;
  Descriptor descriptor_;
};

}  // namespace gguf64
