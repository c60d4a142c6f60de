#include "pipeline/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "kernels/backend.hpp"
#include "text/text.hpp"

namespace gguf64 {
namespace {

namespace fs = std::filesystem;

/// The folders of the process's control group and of those above it: in version 1 for one controller, such as "cpu",
/// and in version 2 for "".
std::vector<fs::path> group_folders(std::string_view controller) {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');  // ID:CONTROLLERS:PATH
    if (fields.size() < 3 || !std::ranges::contains(split(fields[1], ','), controller)) continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / controller);
    const fs::path group = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const fs::path& name : group.relative_path()) folders.push_back(folders.back() / name);
  }
  return folders;
}

/// A word of a file as a number. There is none for "max" or -1, which mean no limit.
std::optional<u64> number_in(const fs::path& file, u64 position = 0) {
  std::ifstream stream(file);
  std::string word;
  for (u64 i = 0; i <= position; ++i) stream >> word;
  return parse_unsigned(word);
}

u64 cores_of_groups() {
  u64 least = kMaxSize;
  const auto limit = [&](std::optional<u64> quota, std::optional<u64> period) {
    if (quota && period && *period > 0) least = std::min(least, divide_up(*quota, *period));
  };
  for (const fs::path& folder : group_folders(""))
    limit(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1));
  for (const fs::path& folder : group_folders("cpu")) {
    limit(number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us"));
  }
  return least;
}

u64 memory_of_groups() {
  u64 least = kMaxSize;
  for (const auto& [controller, file] : {std::pair("", "memory.max"), std::pair("memory", "memory.limit_in_bytes")}) {
    for (const fs::path& folder : group_folders(controller))
      least = std::min(least, number_in(folder / file).value_or(kMaxSize));
  }
  return least;
}

}  // namespace

u32 usable_cores() {
  cpu_set_t allowed;
  const u64 cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? narrow<u64>(CPU_COUNT(&allowed))
                                                                         : std::thread::hardware_concurrency();
  return narrow<u32>(std::max<u64>(1, std::min(cores, cores_of_groups())));
}

u64 usable_memory() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const u64 physical = narrow<u64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min({physical, u64{address_space.rlim_cur}, memory_of_groups()});
}

double seconds_per_copied_byte() {
  static const double kMeasured = [] {
    constexpr u64 kBytes = 2 * kMiB;
    std::vector<u8> memory(2 * kBytes);
    Backend backend = Backend::cpu();
    const auto seconds_to_copy = [&] {
      const auto start = std::chrono::steady_clock::now();
      backend.transfer(&memory[kBytes], memory.data(), kBytes);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    // Twice, since one interruption would rule the GPU out for good.
    return std::min(seconds_to_copy(), seconds_to_copy()) / kBytes;
  }();
  return kMeasured;
}

}  // namespace gguf64
