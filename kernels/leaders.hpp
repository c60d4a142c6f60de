#pragma once

#include <optional>
#include <span>

#include "kernels/buffer.hpp"
#include "kernels/values.hpp"

namespace gguf64 {

/// The first `spec.keep` of one row's sorted order, from parts that arrive in any order. Not thread-safe.
///
/// It holds up to twice that many contenders. Whenever it is full it drops about half, and the worst that it
/// keeps is then a limit that lets backends pass over most values.
class Leaders {
 public:
  /// For a row of this type.
  Leaders(const SortSpec& spec, Type type);

  static u64 bytes_for(const SortSpec& spec, Type type);

  /// For Backend::contenders(): the greatest key that can still lead from this index on; nothing if none can.
  [[nodiscard]] std::optional<u64> limit_from(u64 index) const;

  /// Those of the part that starts at `first_index`.
  void add(std::span<const Ranked> contenders, u64 first_index);

  /// Once every part has been added, puts them in order.
  void finish();
  /// Writes some of them as `spec.index_type()`.
  void write_indices(u64 first, u64 count, void* indices) const;

 private:
  void cull();

  SortSpec spec_;
  bool wide_;  ///< Whether a key and its index take a word each, or share one.
  Buffer words_;
  u64 held_ = 0;
  std::optional<Ranked> bound_;  ///< At least `keep` contenders are no worse.
};

}  // namespace gguf64
