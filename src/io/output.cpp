#include "io/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/statvfs.h>

#include <cstdio>

#include "io/access.hpp"
#include "io/links.hpp"
#include "remedies.hpp"
#include "text/text.hpp"

namespace gguf64 {
namespace {

namespace fs = std::filesystem;

constexpr int kWriteFlags = O_WRONLY | O_CLOEXEC;
constexpr mode_t kNewFileMode = 0666;
constexpr mode_t kPrivateMode = 0600;

}  // namespace

void require_room(int descriptor, const std::string& path, u64 bytes) {
  struct statvfs disk{};
  if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return;  // Not every file system has a size.
  const u64 room = checked_product(disk.f_bavail, disk.f_frsize).value_or(kMaxSize);
  if (bytes <= room) return;
  throw Error(fmt::format("{}: cannot write: No space on the device: it needs {}, and {} are free", path,
                          size_text(bytes), size_text(room)));
}

void claim_room(int descriptor, const std::string& path, u64 bytes) {
  // fallocate would take every free block before it failed, and other programs' writes would fail meanwhile.
  require_room(descriptor, path, bytes);
  if (fallocate(descriptor, 0, 0, narrow<off_t>(bytes)) == 0) return;
  if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT) throw_system_error(path, "write");
}

void refuse_existing(const std::string& path) { throw UsageError(path + ": already exists", remedies::kForce); }

void OutputPolicy::require_not_input(const std::string& path, const struct stat& status) const {
  for (const std::string& input : inputs) {
    struct stat other{};
    if (stat(input.c_str(), &other) == 0 && FileIdentity::of(other) == FileIdentity::of(status)) {
      throw UsageError(path + ": is the input " + input + "; choose another output");
    }
  }
}

OutputFile::OutputFile(const std::string& path, const OutputPolicy& policy, const std::string& shown_as)
    : path_(shown_as.empty() ? path : shown_as), force_(policy.force), durable_(policy.sync) {
  struct stat status{};
  if (path == "-" || path == "/dev/stdout") {
    path_ = "stdout";
    if (fstat(STDOUT_FILENO, &status) == 0) policy.require_not_input(path_, status);
    open_directly(dup(STDOUT_FILENO));
    stream_ = true;  // It may be shared, or open for appending.
    return;
  }
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) throw_system_error(path_, "create");
  if (exists) {
    policy.require_not_input(path_, status);
    if (S_ISDIR(status.st_mode)) throw UsageError(path_ + ": is a folder; name a file inside it");
    if (!S_ISREG(status.st_mode)) {
      open_directly(open(path.c_str(), kWriteFlags));
      return;
    }
    if (!force_) refuse_existing(path_);
    durable_ = true;
  }

  target_ = resolved(path);
  const mode_t mode = exists ? kPrivateMode : kNewFileMode;
  descriptor_ = Descriptor(open(target_.parent_path().c_str(), kWriteFlags | O_TMPFILE, mode));
  if (!descriptor_) {
    const auto held = hold_interruptions();
    temporary_.emplace(target_.parent_path());
    descriptor_ = Descriptor(open(temporary_->path().c_str(), kWriteFlags | O_CREAT | O_EXCL, mode));
    if (descriptor_) temporary_->set_descriptor(descriptor_.get());
  }
  if (!descriptor_) throw_system_error(path_, "create");
  if (exists) succeed(target_);
}

OutputFile::~OutputFile() { close_file(); }

void OutputFile::close_file() {
  if (temporary_) temporary_->set_descriptor(-1);
  descriptor_ = Descriptor();
}

void OutputFile::succeed(const fs::path& original) { copy_access(original, descriptor_.get()); }

void OutputFile::open_directly(int descriptor) {
  descriptor_ = Descriptor(descriptor);
  if (!descriptor_) throw_system_error(path_, "open");
  stream_ = lseek(descriptor, 0, SEEK_CUR) < 0;
  if (stream_) fcntl(descriptor, F_SETPIPE_SZ, narrow<int>(kMiB));  // Fewer hand-overs to the reader.
}

void OutputFile::reserve(u64 bytes) {
  if (!is_direct() && bytes > 0) claim_room(descriptor_.get(), path_, bytes);
}

void OutputFile::write(u64 offset, std::span<const u8> bytes) {
  const int file = descriptor_.get();
  for (u64 done = 0; done < bytes.size();) {
    const std::span<const u8> rest = bytes.subspan(done);
    const ssize_t written = stream_ ? ::write(file, rest.data(), rest.size())
                                    : pwrite(file, rest.data(), rest.size(), narrow<off_t>(offset + done));
    if (written >= 0) {
      done += narrow<u64>(written);
    } else if (errno == EAGAIN) {  // Some runtimes hand their children a non-blocking pipe.
      pollfd ready{file, POLLOUT, 0};
      poll(&ready, 1, -1);
    } else if (errno == EPIPE) {
      throw ClosedPipeError(path_ + ": cannot write: its reader has closed the pipe");
    } else if (errno != EINTR) {
      throw_system_error(path_, "write");
    }
  }
  // The disk can work while the rest is computed.
  if (durable_ && !is_direct() && bytes.size() >= 64 * kKiB) {
    sync_file_range(file, narrow<off_t>(offset), narrow<off_t>(bytes.size()), SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::write(u64 offset, std::string_view text) { write(offset, {offset_by(text.data(), 0), text.size()}); }

void OutputFile::commit() {
  std::error_code ignored;
  durable_ |= force_ && fs::exists(target_, ignored);  // One may have appeared meanwhile.
  const bool synced = !durable_ || fsync(descriptor_.get()) == 0;
  const bool has_no_disk = !synced && is_direct() && errno == EINVAL;
  if (!synced && !has_no_disk) throw_system_error(path_, "write");
  if (is_direct()) return;
  // A network file system reports a failed write on closing.
  if (close(dup(descriptor_.get())) != 0) throw_system_error(path_, "write");
  if (temporary_) close_file();  // Some file systems rename no open file. A nameless one must stay open.
  publish();
  close_file();
  temporary_.reset();  // A link leaves it, and the folder may be renamed next.
  if (durable_) sync_folder(target_.parent_path());
}

void OutputFile::publish() {
  const auto held = hold_interruptions();
  const std::string source =
      temporary_ ? temporary_->path().string() : "/proc/self/fd/" + std::to_string(descriptor_.get());
  const auto link_as = [&](const fs::path& name) {
    return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  // Neither of these replaces a file that has appeared meanwhile. NFS has only the second, FAT only the first.
  if (temporary_ && renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) == 0) return;
  if (link_as(target_)) return;
  std::error_code ignored;
  if (!force_ && fs::exists(target_, ignored)) refuse_existing(path_);

  if (!temporary_ && !link_as(temporary_.emplace(target_.parent_path()).path())) throw_system_error(path_, "create");
  if (std::rename(temporary_->path().c_str(), target_.c_str()) != 0) throw_system_error(path_, "create");
}

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void sync_folder(const fs::path& folder) {
  const Descriptor descriptor = open_folder(folder);
  if (descriptor && fsync(descriptor.get()) != 0 && errno != EINVAL) throw_system_error(folder, "write");
}

}  // namespace gguf64
