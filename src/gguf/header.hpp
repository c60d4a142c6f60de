#pragma once

#include <vector>

#include "gguf/metadata.hpp"
#include "gguf/tensor.hpp"

namespace gguf64 {

// With kMaxRank, these bound the time and memory that any header can take.
inline constexpr u64 kMaxTensors = u64{1} << 20;
inline constexpr u64 kMaxKeys = u64{1} << 20;
inline constexpr u64 kMaxNameBytes = 65535;
inline constexpr u64 kMaxArrayDepth = 8;
inline constexpr u64 kMaxHeaderBytes = 256 * kMiB;

inline constexpr u64 kDefaultAlignment = 32;

/// What one file says before its data. The tensors are as listed: check_structure() judges them.
struct Header {
  u32 version = 0;
  bool big_endian = false;
  u64 alignment = kDefaultAlignment;
  u64 data_start = 0;
  Metadata metadata;
  std::vector<std::string> repeated_keys;
  std::vector<Tensor> tensors;
};

/// Of the GGUF that begins at byte `start` of a file; its offsets count from there. Throws a Refusal if it cannot be
/// parsed.
Header read_header(const Store& file, u64 start = 0);

}  // namespace gguf64
