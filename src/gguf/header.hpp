#pragma once

#include <functional>
#include <span>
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

/// Bytes to parse, from a file or from memory.
struct Source {
  std::string path;
  u64 size = 0;
  std::function<void(u64 offset, std::span<u8> to)> read;
};

/// Throws a Refusal if the header cannot be parsed.
Header parse_header(const Source& source);

/// The same, of the GGUF that begins at byte `start` of a file. Its offsets count from there.
Header read_header(const InputFile& file, u64 start = 0);

}  // namespace gguf64
