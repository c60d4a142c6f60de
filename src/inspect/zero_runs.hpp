#pragma once

#include <map>
#include <span>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// Finds long runs of zero bytes, the mark of an unfinished download, in data that arrives in any order.
class ZeroRuns {
 public:
  static constexpr u64 kLongRun = kMiB;

  struct Extent {
    u64 start;
    u64 end;
  };

  /// The runs in these bytes that are long, or might be with their neighbours. Reads little of most data.
  static std::vector<Extent> candidates(std::span<const u8> bytes, u64 offset);

  /// It may touch or overlap others.
  void add(Extent run);

  /// The runs that are long, or are all of `size` bytes, in order.
  [[nodiscard]] std::vector<Extent> long_runs(u64 size) const;

 private:
  std::map<u64, u64> ends_;  ///< By start.
};

}  // namespace gguf64
