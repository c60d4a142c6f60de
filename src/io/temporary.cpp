#include "io/temporary.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

namespace gguf64 {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::set<std::filesystem::path> names;
};

/// Never destroyed, since a signal may arrive while the process exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void remove_quietly(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder) {
  std::random_device random;
  path_ = folder / fmt::format(".gguf64-{:08x}{:08x}.tmp", random(), random());
  const auto held = hold_interruptions();
  registry().names.insert(path_);
}

TemporaryName::~TemporaryName() {
  const auto held = hold_interruptions();
  remove_quietly(path_);
  registry().names.erase(path_);
}

std::unique_lock<std::recursive_mutex> hold_interruptions() { return std::unique_lock(registry().mutex); }

void abandon_outputs() {
  registry().mutex.lock();
  for (const std::filesystem::path& name : registry().names) remove_quietly(name);
}

}  // namespace gguf64
