// The small tables of the block types.
#pragma once

#include <array>
#include <bit>

#include "kernels/base/integers.hpp"
#include "kernels/base/portable.hpp"

namespace gguf64 {

/// What each 4-bit index stands for.
using Levels = std::array<i8, 16>;

inline constexpr Levels kNonLinearLevels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

/// Twice the values of E2M1; the scales carry the other half.
inline constexpr Levels kFp4Levels{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/// For seven stored sign bits, all eight signs, each a byte of zeros or ones: the last makes the count of negatives
/// even.
GGUF64_TABLE auto kEvenSigns = [] {
  std::array<u64, 128> entries{};
  for (u32 stored = 0; stored < entries.size(); ++stored) {
    const u32 signs = stored | (std::popcount(stored) % 2 == 0 ? 0 : 0x80);
    for (u32 k = 0; k < 8; ++k) entries[stored] |= u64{0xFF} * ((signs >> k) & 1) << (8 * k);
  }
  return entries;
}();

/// NVFP4's scale for each byte: half of its unsigned E4M3 value. Like ggml, 0x7F gives 0.
GGUF64_TABLE auto kNvfp4Scales = [] {
  std::array<float, 256> scales{};
  for (u32 byte = 0; byte < scales.size(); ++byte) {
    const u32 exponent = (byte >> 3) & 15;
    const u32 mantissa = byte & 7;
    const u32 in_1024ths = exponent == 0 ? mantissa : (8 + mantissa) << (exponent - 1);
    scales[byte] = byte == 0x7F ? 0 : static_cast<float>(in_1024ths) / 1024;
  }
  return scales;
}();

}  // namespace gguf64
