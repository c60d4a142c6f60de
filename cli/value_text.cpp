#include "cli/value_text.hpp"

#include <fmt/format.h>

#include "text/unicode.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kItemsShown = 8;

std::string item_text(const Value& value, u64 width) {
  if (const auto text = value.as_string()) return fmt::format("\"{}\"", shortened(*text, width));
  if (!value.is_array()) return std::visit([](auto scalar) { return fmt::to_string(scalar); }, value.scalar());
  std::string text;
  for (const Value& item : value.items(kItemsShown)) text += (text.empty() ? "" : ", ") + item_text(item, width);
  return "[" + text + (value.size() > kItemsShown ? ", …]" : "]");
}

}  // namespace

std::string type_text(const Value& value) {
  return value.is_array() ? fmt::format("{}[{}]", name_of(value.item_type()), value.size())
                          : std::string(name_of(value.type()));
}

std::string value_text(const Value& value, u64 width) { return shortened(item_text(value, width), width); }

}  // namespace gguf64::cli
