#include "io/file_store.hpp"

#include <fcntl.h>

#include <algorithm>

#include "io/links.hpp"
#include "io/mapping.hpp"

namespace gguf64 {
namespace {

bool operator==(const timespec& a, const timespec& b) { return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec; }

class FileHandle final : public Store::Handle {
 public:
  FileHandle(const FileStore& file, Descriptor descriptor, u64 window_bytes)
      : file_(file), descriptor_(std::move(descriptor)), window_bytes_(window_bytes) {}

  void read(u64 offset, std::span<u8> to) override {
    while (!to.empty()) {
      const ssize_t got = pread(descriptor_.get(), to.data(), to.size(), narrow<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got == 0) file_.require_unchanged();
      if (got <= 0) throw_system_error(file_.path(), "read", got == 0 ? EIO : errno);
      to = to.subspan(narrow<u64>(got));
      offset += narrow<u64>(got);
    }
  }

  std::span<const u8> view(u64 offset, u64 size) override {
    if (size == 0) return {};
    if (!mapping_.covers(offset, size)) {
      mapping_.map(descriptor_, offset, std::min(std::max(size, window_bytes_), file_.size() - offset), file_.path());
    }
    return mapping_.at(offset, size);
  }

  void require_intact() const override {
    if (!mapping_.has_faulted()) return;
    file_.require_unchanged();
    throw_system_error(file_.path(), "read", EIO);
  }

  u64 skip_hole(u64 offset) override {
    const off_t data = lseek(descriptor_.get(), narrow<off_t>(offset), SEEK_DATA);
    if (data >= 0) return narrow<u64>(data);
    return errno == ENXIO ? file_.size() : offset;
  }

 private:
  const FileStore& file_;
  Descriptor descriptor_;
  u64 window_bytes_;
  Mapping mapping_;
};

}  // namespace

FileStore::FileStore(std::string path) : path_(std::move(path)) {
  if (stat(path_.c_str(), &status_) != 0) throw_system_error(path_, "open");
  if (S_ISDIR(status_.st_mode)) throw Error(path_ + ": is a folder; name a .gguf file inside it");
  if (!S_ISREG(status_.st_mode)) throw Error(path_ + ": is a pipe or a device; save the model to a file first");
}

std::unique_ptr<Store::Handle> FileStore::open(u64 window_bytes) const {
  Descriptor descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat now{};
  if (!descriptor || fstat(descriptor.get(), &now) != 0) throw_system_error(path_, "open");
  require_same(now);
  return std::make_unique<FileHandle>(*this, std::move(descriptor), window_bytes);
}

void FileStore::require_unchanged() const {
  struct stat now{};
  if (stat(path_.c_str(), &now) != 0) throw_system_error(path_, "read");
  require_same(now);
}

void FileStore::require_same(const struct stat& now) const {
  // A writer can put the modification time back, as rsync does, but not the change time.
  const bool same_times = now.st_mtim == status_.st_mtim && now.st_ctim == status_.st_ctim;
  if (FileIdentity::of(now) == FileIdentity::of(status_) && now.st_size == status_.st_size && same_times) return;
  throw Error(path_ + (now.st_size < status_.st_size ? ": shrank" : ": changed") +
              " while it was being read; run again once nothing touches it");
}

std::vector<std::string> FileStore::aliases() const {
  const std::vector<std::filesystem::path> chain = chain_of_links(path_);
  return {chain.begin(), chain.end()};
}

std::unique_ptr<Store> FileStore::sibling(const std::string& path) const {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) return nullptr;
  return std::make_unique<FileStore>(path);
}

}  // namespace gguf64
