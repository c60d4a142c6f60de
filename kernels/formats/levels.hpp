// The small tables of the block types.
#pragma once

#include <array>
#include <bit>

#include "kernels/base/integers.hpp"
#include "kernels/base/portable.hpp"

namespace gguf64 {

/// What each index stands for.
template <u32 Count = 16>
using Levels = std::array<i8, Count>;

GGUF64_TABLE Levels<> kNonLinearLevels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

/// Twice the values of E2M1; the scales carry the other half.
GGUF64_TABLE Levels<> kFp4Levels{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

// The levels of ik_llama.cpp's types (MIT licence), by the bits of their indices.
GGUF64_TABLE Levels<> kTwoBitLevels{-31, -13, 1, 17};
GGUF64_TABLE Levels<> kThreeBitLevels{-63, -40, -23, -10, 1, 13, 28, 47};
GGUF64_TABLE Levels<32> kFiveBitLevels{-126, -114, -103, -92, -83, -74, -65, -57, -50, -43, -36,
                                       -30,  -24,  -18,  -12, -6,  -1,  5,   11,  17,  23,  29,
                                       36,   43,   51,   59,  68,  77,  87,  97,  109, 121};
GGUF64_TABLE Levels<64> kSixBitLevels{
    -127, -121, -115, -109, -104, -98, -93, -88, -84, -79, -74, -70, -66, -62, -58, -54, -51, -47, -44, -40, -37, -34,
    -31,  -28,  -25,  -22,  -19,  -16, -13, -11, -8,  -5,  -2,  0,   3,   6,   9,   12,  14,  17,  20,  23,  27,  30,
    33,   36,   40,   44,   47,   51,  55,  59,  63,  68,  72,  77,  82,  87,  92,  98,  103, 109, 115, 121};

/// IQ2_KL's 32 pairs, one after the other.
GGUF64_TABLE Levels<64> kPairLevels{-63, -23, -63, 13,  -40, -63, -40, -10, -40, 13,  -40, 47,  -23, -40, -23, -23,
                                    -23, 1,   -23, 13,  -23, 28,  -10, -63, -10, 1,   -10, 13,  -10, 47,  1,   -23,
                                    1,   -10, 1,   1,   1,   13,  1,   28,  13,  -40, 13,  -23, 13,  -10, 13,  1,
                                    13,  13,  28,  -63, 28,  -23, 28,  1,   28,  28,  28,  47,  47,  -23, 47,  13};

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
