#include "kernels/formats/types.hpp"

#include <algorithm>
#include <cctype>

namespace gguf64 {

std::optional<Type> type_from_name(std::string_view name) {
  const auto upper = [](unsigned char letter) { return std::toupper(letter); };
  for (const TypeInfo& entry : kTypes) {
    if (std::ranges::equal(entry.name, name, {}, {}, upper)) return entry.type;
  }
  return std::nullopt;
}

}  // namespace gguf64
