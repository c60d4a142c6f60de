#include "pipeline/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

namespace gguf64 {
namespace {

/// The least "LIMIT [PERIOD]" in this file of the process's control group and those above it, as LIMIT / PERIOD.
u64 group_limit(const char* file) {
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group = "/";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) group = line.substr(3);
  }
  u64 least = kMaxSize;
  for (;; group = group.parent_path()) {
    std::ifstream stream("/sys/fs/cgroup" / group.relative_path() / file);
    u64 limit = 0;
    u64 period = 1;
    if (stream >> limit) {
      stream >> period;
      least = std::min(least, divide_up(limit, std::max<u64>(period, 1)));
    }
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

u32 usable_cores() {
  cpu_set_t allowed;
  const u64 cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? narrow<u64>(CPU_COUNT(&allowed))
                                                                         : std::thread::hardware_concurrency();
  return narrow<u32>(std::max<u64>(1, std::min(cores, group_limit("cpu.max"))));
}

u64 usable_memory() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const u64 physical = narrow<u64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min({physical, u64{address_space.rlim_cur}, group_limit("memory.max")});
}

}  // namespace gguf64
