#include "inspect/zero_runs.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gguf64 {
namespace {

constexpr std::array<u8, 256> kZeros{};

ZeroRuns::Run run_around(std::span<const u8> bytes, u64 at) {
  const auto is_zero_line = [&](u64 start) { return std::memcmp(&bytes[start], kZeros.data(), kZeros.size()) == 0; };
  ZeroRuns::Run run{at, at};
  while (run.start >= kZeros.size() && is_zero_line(run.start - kZeros.size())) run.start -= kZeros.size();
  while (run.start > 0 && bytes[run.start - 1] == 0) --run.start;
  while (run.end + kZeros.size() <= bytes.size() && is_zero_line(run.end)) run.end += kZeros.size();
  while (run.end < bytes.size() && bytes[run.end] == 0) ++run.end;
  return run;
}

}  // namespace

std::vector<ZeroRuns::Run> ZeroRuns::candidates(std::span<const u8> piece, u64 offset) {
  // Any such run holds the first byte, the last, or one of a grid as fine as a long run.
  std::vector<Run> runs;
  u64 covered = 0;
  for (u64 grid = 0; !piece.empty() && grid < piece.size() + kLongRun; grid += kLongRun) {
    const u64 at = std::min(grid, piece.size() - 1);
    if (at < covered || piece[at] != 0) continue;
    const Run run = run_around(piece, at);
    runs.push_back({offset + run.start, offset + run.end});
    covered = run.end;
  }
  return runs;
}

void ZeroRuns::add(Run run) {
  if (const auto after = ends_.extract(run.end)) run.end = after.mapped();
  const auto next = ends_.lower_bound(run.start);
  if (next != ends_.begin() && std::prev(next)->second == run.start) run.start = std::prev(next)->first;
  ends_[run.start] = run.end;
}

std::vector<ZeroRuns::Run> ZeroRuns::long_runs(u64 size) const {
  std::vector<Run> runs;
  for (const auto& [start, end] : ends_) {
    if (end - start >= std::min(kLongRun, size)) runs.push_back({start, end});
  }
  return runs;
}

}  // namespace gguf64
