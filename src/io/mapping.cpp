#include "io/mapping.hpp"

#include <sys/mman.h>

#include <mutex>

namespace gguf64 {
namespace {

thread_local Mapping* mappings_on_thread = nullptr;
struct sigaction earlier_bus_action{};

/// Windows start on a boundary of the page cache's largest pages, which can then be mapped whole.
constexpr u64 kWindowAlignment = 2 * kMiB;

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

Mapping::Mapping() : next_on_thread_(std::exchange(mappings_on_thread, this)) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &earlier_bus_action);
  });
}

Mapping::~Mapping() {
  unmap();
  Mapping** link = &mappings_on_thread;
  while (*link != this) link = &(*link)->next_on_thread_;
  *link = next_on_thread_;
}

void Mapping::on_bus_error(int signal, siginfo_t* details, void* context) {
  const auto* address = static_cast<const u8*>(details->si_addr);
  for (Mapping* mapping = mappings_on_thread; mapping != nullptr; mapping = mapping->next_on_thread_) {
    const std::span<u8> window = mapping->window_;
    if (address < window.data() || address >= window.data() + window.size()) continue;
    mapping->faulted_ = 1;
    if (mmap(window.data(), window.size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  pass_on_bus_error(signal, details, context);
}

void Mapping::unmap() {
  if (!window_.empty()) munmap(window_.data(), window_.size());
  window_ = {};
}

void Mapping::map(const Descriptor& file, u64 offset, u64 size, const std::string& path) {
  unmap();
  offset_ = round_down(offset, kWindowAlignment);
  const u64 length = offset + size - offset_;
  // FUSE with direct I/O refuses a shared mapping, and nothing writes to this one.
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file.get(), narrow<off_t>(offset_));
  if (start == MAP_FAILED) throw_system_error(path, "map");
  window_ = {static_cast<u8*>(start), length};
}

}  // namespace gguf64
