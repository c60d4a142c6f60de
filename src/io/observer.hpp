#pragma once

#include <string>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// Hears how work is going. Calls come from any thread, one at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void started(const std::string& /*device*/, u64 /*threads*/, u64 /*input_bytes*/) {}
  /// A GPU has been started beside the CPU, and so many of the threads may use it.
  virtual void added(const std::string& /*device*/, u64 /*threads*/) {}
  virtual void advanced(u64 /*input_bytes_done*/) {}
  /// Whether it succeeded or not.
  virtual void stopped() {}
  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}

  static Observer& none() {
    static Observer silent;
    return silent;
  }
};

}  // namespace gguf64
