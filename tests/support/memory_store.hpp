#pragma once

#include <atomic>

#include "io/store.hpp"

namespace gguf64::testing {

/// A file in memory, which counts the bytes that are asked of it.
class MemoryStore final : public Store {
 public:
  explicit MemoryStore(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const std::string& path() const override { return path_; }
  [[nodiscard]] u64 size() const override { return bytes_.size(); }
  [[nodiscard]] Costs costs() const override { return {}; }
  [[nodiscard]] std::unique_ptr<Handle> open(u64 /*window_bytes*/) const override {
    return std::make_unique<Access>(*this);
  }

  /// Since the last call.
  [[nodiscard]] u64 bytes_asked() const { return asked_.exchange(0); }

 private:
  class Access final : public Handle {
   public:
    explicit Access(const MemoryStore& store) : store_(store) {}

    void read(u64 offset, std::span<u8> to) override { std::ranges::copy(view(offset, to.size()), to.begin()); }
    std::span<const u8> view(u64 offset, u64 size) override {
      if (offset + size > store_.size()) throw std::out_of_range("a read goes past the end of the store");
      store_.asked_ += size;
      return {offset_by(store_.bytes_.data(), offset), size};
    }

   private:
    const MemoryStore& store_;
  };

  std::string path_ = "memory";
  std::string bytes_;
  mutable std::atomic<u64> asked_ = 0;
};

}  // namespace gguf64::testing
