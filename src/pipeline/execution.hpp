#pragma once

#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64 {

struct Device {
  enum class Kind : u8 { kAuto, kCpu, kCuda };
  Kind kind = Kind::kAuto;
  u32 index = 0;

  /// "auto", "cpu", "cuda" or "cuda:N". Throws UsageError.
  static Device parse(std::string_view text);
};

/// Hears how work is going. Calls come from any thread, one at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void started(const std::string& /*device*/, u64 /*workers*/, u64 /*input_bytes*/) {}
  virtual void advanced(u64 /*input_bytes_done*/) {}
  /// Whether it succeeded or not.
  virtual void stopped() {}
  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}

  static Observer& none();
};

/// Where work runs, and with how much. None of it changes a result.
struct Execution {
  Device device{};
  u32 threads = 0;          ///< 0 for the cores that this process may use.
  u64 memory = 256 * kMiB;  ///< Bounds the working buffers, unless one row of a sort needs more.
  Observer* observer = &Observer::none();
};

}  // namespace gguf64
