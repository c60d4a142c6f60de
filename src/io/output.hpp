#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/descriptor.hpp"
#include "io/temporary.hpp"

namespace gguf64 {

/// The reader of a pipe has gone.
struct ClosedPipeError : Error {
  using Error::Error;
};

struct OutputPolicy {
  bool force = false;               ///< May replace an existing file, once the new one is on disk.
  bool sync = false;                ///< Waits for the disk for a new file too.
  std::vector<std::string> inputs;  ///< Never replaced, under any name.

  void require_not_input(const std::string& path, const struct stat& status) const;
};

/// A file that appears under its name whole, on commit(), or not at all. Stdout ("-"), a device or a FIFO is written
/// directly.
class OutputFile {
 public:
  /// Messages call it `shown_as`, if that is given.
  OutputFile(const std::string& path, const OutputPolicy& policy, const std::string& shown_as = "");
  ~OutputFile();

  /// Whether writes must come in order.
  [[nodiscard]] bool is_stream() const { return stream_; }
  [[nodiscard]] bool is_terminal() const { return isatty(descriptor_.get()) == 1; }
  [[nodiscard]] bool is_direct() const { return target_.empty(); }

  /// Takes over who may use the file that this one will replace.
  void succeed(const std::filesystem::path& original);

  /// Claims the disk space, so that a lack of it shows before any work.
  void reserve(u64 bytes);

  /// Safe from several threads. A stream ignores the offset.
  void write(u64 offset, std::span<const u8> bytes);
  void write(u64 offset, std::string_view text);

  /// Closes the file too.
  void commit();

 private:
  void open_directly(int descriptor);
  void publish();
  void close_file();

  std::string path_;
  std::filesystem::path target_;  ///< With links resolved.
  Descriptor descriptor_;
  std::optional<TemporaryName> temporary_;  ///< Where the file system has no nameless files.
  bool force_;
  bool durable_;
  bool stream_ = false;
};

/// Throws unless the file system of this open file or folder, which messages call `path`, has so many bytes free.
void require_room(int descriptor, const std::string& path, u64 bytes);

/// The same, and then gives the file that much, where its file system can.
void claim_room(int descriptor, const std::string& path, u64 bytes);

Descriptor open_folder(const std::filesystem::path& folder);

/// Waits until a folder's entries are on disk.
void sync_folder(const std::filesystem::path& folder);

[[noreturn]] void refuse_existing(const std::string& path);

}  // namespace gguf64
