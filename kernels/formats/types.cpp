#include "kernels/formats/types.hpp"

#include <algorithm>
#include <cctype>

namespace gguf64 {

std::optional<Type> type_from_name(std::string_view name) {
  const auto upper = [](unsigned char letter) { return std::toupper(letter); };
  for (const TypeInfo& row : kTypes) {
    if (std::ranges::equal(row.name, name, {}, {}, upper)) return row.type;
  }
  return std::nullopt;
}

}  // namespace gguf64
