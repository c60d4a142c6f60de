#include "io/input.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "text/text.hpp"

namespace gguf64 {
namespace {

thread_local Reader* readers_on_thread = nullptr;
struct sigaction earlier_bus_action{};

/// Windows start on a boundary of the page cache's largest pages, which can then be mapped whole.
constexpr u64 kWindowAlignment = 2 * kMiB;

bool operator==(const timespec& a, const timespec& b) { return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec; }

/// Does what the earlier action would have, and leaves ours in place unless that ends the process.
void pass_on_bus_error(int signal, siginfo_t* details, void* context) {
  const bool was_sent = details->si_code <= 0;
  if (earlier_bus_action.sa_handler == SIG_IGN && was_sent) return;
  if (earlier_bus_action.sa_handler == SIG_DFL || earlier_bus_action.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if ((earlier_bus_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_bus_action.sa_sigaction(signal, details, context);
  } else {
    earlier_bus_action.sa_handler(signal);
  }
}

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  if (stat(path_.c_str(), &status_) != 0) throw_system_error(path_, "open");
  if (S_ISDIR(status_.st_mode)) throw Error(path_ + ": is a folder; name a .gguf file inside it");
  if (!S_ISREG(status_.st_mode)) throw Error(path_ + ": is a pipe or a device; save the model to a file first");
}

Descriptor InputFile::open() const {
  Descriptor descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat now{};
  if (!descriptor || fstat(descriptor.get(), &now) != 0) throw_system_error(path_, "open");
  require_same(now);
  return descriptor;
}

void InputFile::require_unchanged() const {
  struct stat now{};
  if (stat(path_.c_str(), &now) != 0) throw_system_error(path_, "read");
  require_same(now);
}

void InputFile::require_same(const struct stat& now) const {
  // A writer can put the modification time back, as rsync does, but not the change time.
  const bool same_times = now.st_mtim == status_.st_mtim && now.st_ctim == status_.st_ctim;
  if (FileIdentity::of(now) == FileIdentity::of(status_) && now.st_size == status_.st_size && same_times) return;
  throw Error(path_ + (now.st_size < status_.st_size ? ": shrank" : ": changed") +
              " while it was being read; run again once nothing touches it");
}

Reader::Reader(u64 window_bytes)
    : window_bytes_(window_bytes), next_on_thread_(std::exchange(readers_on_thread, this)) {}

Reader::~Reader() {
  unmap();
  Reader** link = &readers_on_thread;
  while (*link != this) link = &(*link)->next_on_thread_;
  *link = next_on_thread_;
}

void Reader::on_bus_error(int signal, siginfo_t* details, void* context) {
  const auto* address = static_cast<const u8*>(details->si_addr);
  for (Reader* reader = readers_on_thread; reader != nullptr; reader = reader->next_on_thread_) {
    const std::span<u8> window = reader->window_;
    if (address < window.data() || address >= window.data() + window.size()) continue;
    reader->faulted_ = 1;
    if (mmap(window.data(), window.size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  pass_on_bus_error(signal, details, context);
}

void Reader::require_intact() const {
  if (faulted_ == 0) return;
  file_->require_unchanged();
  throw_system_error(file_->path(), "read", EIO);
}

void Reader::unmap() {
  if (!window_.empty()) munmap(window_.data(), window_.size());
  window_ = {};
}

void Reader::select(const InputFile& file) {
  if (file_ == &file) return;
  require_intact();
  unmap();
  descriptor_ = file.open();
  file_ = &file;
}

void Reader::read(const InputFile& file, u64 offset, std::span<u8> to) {
  select(file);
  while (!to.empty()) {
    const ssize_t got = pread(descriptor_.get(), to.data(), to.size(), narrow<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got == 0) file.require_unchanged();
    if (got <= 0) throw_system_error(file.path(), "read", got == 0 ? EIO : errno);
    to = to.subspan(narrow<u64>(got));
    offset += narrow<u64>(got);
  }
}

u64 Reader::skip_hole(const InputFile& file, u64 offset) {
  select(file);
  const off_t data = lseek(descriptor_.get(), narrow<off_t>(offset), SEEK_DATA);
  if (data >= 0) return narrow<u64>(data);
  return errno == ENXIO ? file.size() : offset;
}

std::span<const u8> Reader::map(const InputFile& file, u64 offset, u64 size) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &earlier_bus_action);
  });
  if (size == 0) return {};
  select(file);
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    unmap();
    window_offset_ = round_down(offset, kWindowAlignment);
    const u64 length = std::min(offset + std::max(size, window_bytes_), file.size()) - window_offset_;
    // FUSE with direct I/O refuses a shared mapping, and nothing writes to this one.
    void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, descriptor_.get(), narrow<off_t>(window_offset_));
    if (start == MAP_FAILED) throw_system_error(file.path(), "map");
    window_ = {static_cast<u8*>(start), length};
  }
  return window_.subspan(offset - window_offset_, size);
}

std::string read_whole(const std::string& path, u64 limit) {
  const Descriptor descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) throw_system_error(path, "open");
  std::string text;
  std::array<char, 64 * kKiB> buffer{};
  while (const ssize_t got = read(descriptor.get(), buffer.data(), buffer.size())) {
    if (got < 0) throw_system_error(path, "read");
    text.append(buffer.data(), narrow<u64>(got));
    if (text.size() > limit) throw Error(path + ": is larger than the limit of " + size_text(limit));
  }
  return text;
}

}  // namespace gguf64
