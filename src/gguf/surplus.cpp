#include "gguf/surplus.hpp"

#include <algorithm>
#include <vector>

#include "gguf/header.hpp"

namespace gguf64 {

bool holds_only_zeros(const Store& file, u64 start, u64 end) {
  Reader reader;
  std::vector<u8> piece;
  for (end = std::min(end, file.size()); start < end; start += piece.size()) {
    start = std::min(end, reader.handle(file).skip_hole(start));
    piece.resize(std::min(64 * kKiB, end - start));
    reader.read(file, start, piece);
    u8 bits = 0;
    for (const u8 byte : piece) bits |= byte;
    if (bits != 0) return false;
  }
  return true;
}

bool holds_whole_model(const Store& file, u64 start) {
  const auto is_present = [&](const Tensor& tensor) {
    const std::optional<Type> type = type_from_id(tensor.type_id);
    const std::optional<u64> bytes = type ? size_of(*type, tensor.shape) : 0;
    return bytes && tensor.offset + *bytes <= file.size() - start;
  };
  try {
    return std::ranges::all_of(read_header(file, start).tensors, is_present);
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace gguf64
