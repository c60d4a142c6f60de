#include "inspect/zero_runs.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gguf64 {
namespace {

constexpr std::array<u8, 256> kZeros{};

ZeroRuns::Extent run_around(std::span<const u8> bytes, u64 at) {
  const auto is_zero_line = [&](u64 start) { return std::memcmp(&bytes[start], kZeros.data(), kZeros.size()) == 0; };
  ZeroRuns::Extent run{at, at};
  while (run.start >= kZeros.size() && is_zero_line(run.start - kZeros.size())) run.start -= kZeros.size();
  while (run.start > 0 && bytes[run.start - 1] == 0) --run.start;
  while (run.end + kZeros.size() <= bytes.size() && is_zero_line(run.end)) run.end += kZeros.size();
  while (run.end < bytes.size() && bytes[run.end] == 0) ++run.end;
  return run;
}

}  // namespace

std::vector<ZeroRuns::Extent> ZeroRuns::candidates(std::span<const u8> bytes, u64 offset) {
  // Any such run holds the first byte, the last, or one of a grid as fine as a long run.
  std::vector<Extent> runs;
  u64 covered = 0;
  for (u64 grid = 0; !bytes.empty() && grid < bytes.size() + kLongRun; grid += kLongRun) {
    const u64 at = std::min(grid, bytes.size() - 1);
    if (at < covered || bytes[at] != 0) continue;
    const Extent run = run_around(bytes, at);
    runs.push_back({offset + run.start, offset + run.end});
    covered = run.end;
  }
  return runs;
}

void ZeroRuns::add(Extent run) {
  auto other = ends_.upper_bound(run.start);
  if (other != ends_.begin() && std::prev(other)->second >= run.start) --other;
  for (; other != ends_.end() && other->first <= run.end; other = ends_.erase(other)) {
    run = {std::min(run.start, other->first), std::max(run.end, other->second)};
  }
  ends_[run.start] = run.end;
}

std::vector<ZeroRuns::Extent> ZeroRuns::long_runs(u64 size) const {
  std::vector<Extent> runs;
  for (const auto& [start, end] : ends_) {
    if (end - start >= std::min(kLongRun, size)) runs.push_back({start, end});
  }
  return runs;
}

}  // namespace gguf64
