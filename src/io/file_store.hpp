#pragma once

#include "io/descriptor.hpp"
#include "io/store.hpp"

namespace gguf64 {

/// A regular file, which is viewed through mapped windows so that resident memory stays bounded.
class FileStore final : public Store {
 public:
  explicit FileStore(std::string path);

  [[nodiscard]] const std::string& path() const override { return path_; }
  [[nodiscard]] u64 size() const override { return narrow<u64>(status_.st_size); }
  [[nodiscard]] Costs costs() const override { return {.bridged_gap = kKiB, .viewed_stride = 16 * kKiB}; }

  [[nodiscard]] std::unique_ptr<Handle> open(u64 window_bytes) const override;
  void require_unchanged() const override;

  [[nodiscard]] std::vector<std::string> aliases() const override;
  [[nodiscard]] std::unique_ptr<Store> sibling(const std::string& path) const override;

 private:
  void require_same(const struct stat& now) const;

  std::string path_;
  struct stat status_{};
};

}  // namespace gguf64
