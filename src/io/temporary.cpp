#include "io/temporary.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <map>
#include <random>
#include <thread>

#include "io/descriptor.hpp"

namespace gguf64 {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::map<std::filesystem::path, int> descriptors;  ///< By temporary name.
};

/// Never destroyed, since a signal may arrive while the process exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void remove_quietly(const std::filesystem::path& path) {
  // FUSE and NFS let go of a closed file a moment later, and until then its folder is not empty.
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; ++tries) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error != std::errc::directory_not_empty && error != std::errc::device_or_resource_busy) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder) {
  std::random_device random;
  path_ = folder / fmt::format(".gguf64-{:08x}{:08x}.tmp", random(), random());
  set_descriptor(-1);
}

void TemporaryName::set_descriptor(int descriptor) const {
  const auto held = hold_interruptions();
  registry().descriptors[path_] = descriptor;
}

TemporaryName::~TemporaryName() {
  const auto held = hold_interruptions();
  remove_quietly(path_);
  registry().descriptors.erase(path_);
}

std::unique_lock<std::recursive_mutex> hold_interruptions() { return std::unique_lock(registry().mutex); }

void abandon_outputs() {
  registry().mutex.lock();
  // Workers may still write, so each number must stay taken.
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  for (const auto& [name, descriptor] : registry().descriptors) {
    if (descriptor >= 0) dup2(nowhere.get(), descriptor);
  }
  for (const auto& [name, descriptor] : registry().descriptors) remove_quietly(name);
}

}  // namespace gguf64
