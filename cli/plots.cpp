#include "cli/plots.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gguf64::cli {
namespace {

constexpr u64 kSteps = 8;
using Glyphs = std::array<const char*, kSteps + 1>;
constexpr Glyphs kWidening{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
constexpr Glyphs kRising{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/// What character number `cell` of `cells` shows of a share.
const char* glyph(const Glyphs& glyphs, double share, u64 cell, u64 cells) {
  const double steps = std::ceil(share * static_cast<double>(cells * kSteps)) - static_cast<double>(cell * kSteps);
  return glyphs.at(steps > 0 ? static_cast<u64>(std::min<double>(steps, kSteps)) : 0);
}

}  // namespace

std::string bar(double share, u64 width) {
  std::string text;
  for (u64 cell = 0; cell < width; ++cell) text += glyph(kWidening, share, cell, width);
  return text;
}

std::vector<std::string> column_chart(std::span<const u64> counts, u64 height) {
  const auto tallest = static_cast<double>(std::ranges::max(counts));
  std::vector<std::string> lines;
  for (u64 level = height; level-- > 0;) {
    std::string& line = lines.emplace_back();
    for (const u64 count : counts) line += glyph(kRising, static_cast<double>(count) / tallest, level, height);
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace gguf64::cli
