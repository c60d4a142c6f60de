#pragma once

#include <string>
#include <string_view>

#include "io/observer.hpp"

namespace gguf64 {

struct Device {
  enum class Kind : u8 { kAuto, kCpu, kCuda };
  Kind kind = Kind::kAuto;
  u32 index = 0;

  /// "auto", "cpu", "cuda" or "cuda:N". Throws UsageError.
  static Device parse(std::string_view text);
};

/// Where work runs, and with how much. None of it changes a result.
struct Execution {
  Device device{};
  u32 threads = 0;          ///< 0 for the cores that this process may use.
  u64 memory = 256 * kMiB;  ///< Bounds the working buffers, unless a sort needs more for one row.
  Observer* observer = &Observer::none();
};

}  // namespace gguf64
