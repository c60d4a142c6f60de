#include "io/output.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cstdio>

namespace gguf64 {
namespace {

namespace fs = std::filesystem;

constexpr int kWriteFlags = O_WRONLY | O_CLOEXEC;
constexpr mode_t kNewFileMode = 0666;

}  // namespace

fs::path resolved(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::absolute(path);
}

void refuse_existing(const std::string& path) {
  throw UsageError(path + ": already exists; use --force to replace it");
}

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
  const mode_t mode = exists ? status.st_mode & ACCESSPERMS : kNewFileMode;  // A private file stays private.
  descriptor_ = Descriptor(open(target_.parent_path().c_str(), kWriteFlags | O_TMPFILE, mode));
  if (!descriptor_) {
    const auto held = hold_interruptions();
    temporary_.emplace(target_.parent_path());
    descriptor_ = Descriptor(open(temporary_->path().c_str(), kWriteFlags | O_CREAT | O_EXCL, mode));
  }
  if (!descriptor_) throw_system_error(path_, "create");
  if (exists) fchmod(descriptor_.get(), mode);
}

void OutputFile::open_directly(int descriptor) {
  descriptor_ = Descriptor(descriptor);
  if (!descriptor_) throw_system_error(path_, "open");
  stream_ = lseek(descriptor, 0, SEEK_CUR) < 0;
  if (stream_) fcntl(descriptor, F_SETPIPE_SZ, narrow<int>(kMiB));  // Fewer hand-overs to the reader.
}

void OutputFile::reserve(u64 bytes) {
  if (is_direct() || bytes == 0 || fallocate(descriptor_.get(), 0, 0, narrow<off_t>(bytes)) == 0) return;
  if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT) throw_system_error(path_, "write");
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
  if (is_direct()) return;
  if (durable_ && fsync(descriptor_.get()) != 0) throw_system_error(path_, "write");
  // A network file system reports a failed write on closing.
  if (close(dup(descriptor_.get())) != 0) throw_system_error(path_, "write");
  publish();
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

  if (fsync(descriptor_.get()) != 0) throw_system_error(path_, "write");
  if (!temporary_ && !link_as(temporary_.emplace(target_.parent_path()).path())) throw_system_error(path_, "create");
  if (std::rename(temporary_->path().c_str(), target_.c_str()) != 0) throw_system_error(path_, "create");
}

void sync_folder(const fs::path& folder) {
  const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (descriptor && fsync(descriptor.get()) != 0 && errno != EINVAL) throw_system_error(folder, "write");
}

}  // namespace gguf64
