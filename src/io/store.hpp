// Where a file's bytes live. The rest of the library reads through these two classes alone.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// The bytes of one file, as they were when first seen. Any thread may use it.
class Store {
 public:
  /// What makes reading cheap here.
  struct Costs {
    u64 bridged_gap = 0;    ///< Reading over a gap of this many bytes is cheaper than another request.
    u64 viewed_stride = 0;  ///< Many runs at most this far apart are cheaper to view than to read one by one.
  };

  /// One thread's access.
  class Handle {
   public:
    virtual ~Handle() = default;

    virtual void read(u64 offset, std::span<u8> to) = 0;
    /// The bytes in place, until the next call. Where the store fails underneath they read as zeros, so call
    /// require_intact() before trusting what came of them.
    virtual std::span<const u8> view(u64 offset, u64 size) = 0;
    virtual void require_intact() const {}
    /// The first byte from `offset` on that is not known to be zero; the store's size if there is none.
    virtual u64 skip_hole(u64 offset) { return offset; }
  };

  virtual ~Store() = default;

  /// What messages call it.
  [[nodiscard]] virtual const std::string& path() const = 0;
  [[nodiscard]] virtual u64 size() const = 0;
  [[nodiscard]] virtual Costs costs() const = 0;

  /// The handle holds about `window_bytes` for its views. This throws if the bytes have changed, as the next does.
  [[nodiscard]] virtual std::unique_ptr<Handle> open(u64 window_bytes) const = 0;
  virtual void require_unchanged() const {}

  /// Its path, and then any others that lead to it. The rest of its set may lie beside any of them.
  [[nodiscard]] virtual std::vector<std::string> aliases() const { return {path()}; }
  /// Another file of the same place; null if there is none at that path. Throws if it cannot tell.
  [[nodiscard]] virtual std::unique_ptr<Store> sibling(const std::string& /*path*/) const { return nullptr; }
};

/// The store that a user means by this name.
std::unique_ptr<Store> open_store(const std::string& name);

/// One thread's way into any stores. It keeps one open at a time, since a model may have thousands of shards.
class Reader {
 public:
  explicit Reader(u64 window_bytes = 0) : window_bytes_(window_bytes) {}

  void read(const Store& store, u64 offset, std::span<u8> to) { handle(store).read(offset, to); }
  Store::Handle& handle(const Store& store);
  void require_intact() const;

 private:
  u64 window_bytes_;
  const Store* store_ = nullptr;
  std::unique_ptr<Store::Handle> handle_;
};

}  // namespace gguf64
