#pragma once

#include <csignal>
#include <span>
#include <string>

#include "io/descriptor.hpp"

namespace gguf64 {

/// A mapped window of a file, for the thread that made it. Where the file fails underneath, the window turns to zeros
/// in place of ending the process.
class Mapping {
 public:
  Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  /// Replaces the window. Messages call the file `path`.
  void map(const Descriptor& file, u64 offset, u64 size, const std::string& path);

  [[nodiscard]] bool covers(u64 offset, u64 size) const {
    return offset >= offset_ && offset + size <= offset_ + window_.size();
  }
  [[nodiscard]] std::span<const u8> at(u64 offset, u64 size) const { return window_.subspan(offset - offset_, size); }
  [[nodiscard]] bool has_faulted() const { return faulted_ != 0; }

 private:
  static void on_bus_error(int signal, siginfo_t* details, void* context);
  void unmap();

  u64 offset_ = 0;
  std::span<u8> window_;
  volatile std::sig_atomic_t faulted_ = 0;
  Mapping* next_on_thread_;
};

}  // namespace gguf64
