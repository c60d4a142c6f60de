#include "gguf/byte_order.hpp"

#include <algorithm>
#include <vector>

namespace gguf64 {
namespace {

/// Where the half-precision fields that are swapped lie in a block.
std::optional<std::vector<u32>> swapped_halves(Type type) {
  switch (type) {
    case Type::Q4_0:
    case Type::Q8_0: return std::vector<u32>{0};
    case Type::Q4_K: return std::vector<u32>{0, 2};
    case Type::Q6_K: return std::vector<u32>{208};
    case Type::MXFP4:
    case Type::NVFP4: return std::vector<u32>{};
    default: return std::nullopt;
  }
}

}  // namespace

bool has_big_endian_form(Type type) { return !is_block(type) || swapped_halves(type); }

void swap_byte_order(Type type, std::span<u8> blocks) {
  const u32 size = info(type).block_bytes;
  const auto halves = swapped_halves(type);
  for (u8* block = blocks.data(); block != blocks.data() + blocks.size(); block += size) {
    if (halves) {
      for (const u32 at : *halves) std::swap(block[at], block[at + 1]);
    } else {
      std::reverse(block, block + size);
    }
  }
}

}  // namespace gguf64
