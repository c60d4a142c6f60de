#pragma once

#include <csignal>
#include <span>
#include <string>

#include "io/descriptor.hpp"

namespace gguf64 {

/// A regular file as it was when first seen. It holds no descriptor, since a model may have thousands of shards.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] u64 size() const { return narrow<u64>(status_.st_size); }

  /// Both throw if the file has changed or been replaced since.
  [[nodiscard]] Descriptor open() const;
  void require_unchanged() const;

 private:
  void require_same(const struct stat& now) const;

  std::string path_;
  struct stat status_{};
};

/// One thread's access to input files: a descriptor, and a mapped window that bounds resident memory.
class Reader {
 public:
  explicit Reader(u64 window_bytes = 0);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  void read(const InputFile& file, u64 offset, std::span<u8> to);

  /// Where the first byte from `offset` on lies that is not in a hole; the file's size if there is none.
  u64 skip_hole(const InputFile& file, u64 offset);

  /// The bytes in place, until the next call. Where the file fails underneath they read as zeros, so call
  /// require_intact() before trusting what came of them.
  std::span<const u8> map(const InputFile& file, u64 offset, u64 size);
  void require_intact() const;

 private:
  static void on_bus_error(int signal, siginfo_t* details, void* context);
  void select(const InputFile& file);
  void unmap();

  u64 window_bytes_;
  const InputFile* file_ = nullptr;
  Descriptor descriptor_;
  u64 window_offset_ = 0;
  std::span<u8> window_;
  volatile std::sig_atomic_t faulted_ = 0;
  Reader* next_on_thread_;
};

/// All of a small file or a pipe; "-" is stdin. Throws if it has more than `limit` bytes.
std::string read_whole(const std::string& path, u64 limit);

}  // namespace gguf64
