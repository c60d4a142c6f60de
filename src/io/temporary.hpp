#pragma once

#include <filesystem>
#include <mutex>

namespace gguf64 {

/// A hidden name that is removed, with all under it, when this is destroyed or the process is interrupted.
class TemporaryName {
 public:
  explicit TemporaryName(const std::filesystem::path& folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The descriptor that is open on it, or -1 for none. An interruption closes that first: FUSE and NFS keep a file
  /// that is removed while it is open, under another name.
  void set_descriptor(int descriptor) const;

 private:
  std::filesystem::path path_;
};

/// Hold this while creating or publishing names, so that an interruption comes before or after, never between.
[[nodiscard]] std::unique_lock<std::recursive_mutex> hold_interruptions();

/// For a process that is about to end on a signal: removes every temporary name, and stops any more being made or
/// published. It takes a lock, so call it from a thread that waits for the signal, not from a handler.
void abandon_outputs();

}  // namespace gguf64
