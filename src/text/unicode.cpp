#include "text/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace gguf64 {
namespace {

constexpr i32 kNonJoiner = 0x200C;
constexpr i32 kJoiner = 0x200D;

std::string printable(const Character& character) {
  if (!character.is_unsafe()) return std::string(character.bytes);
  std::string escapes;
  for (const char byte : character.bytes) escapes += fmt::format("\\x{:02x}", static_cast<u8>(byte));
  return escapes;
}

}  // namespace

bool Character::is_unsafe() const {
  if (code_point < 0) return true;
  switch (utf8proc_category(code_point)) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP: return true;
    case UTF8PROC_CATEGORY_CF: return code_point != kJoiner && code_point != kNonJoiner;  // Those two spell words.
    default: return false;
  }
}

u64 Character::columns() const { return code_point < 0 ? 1 : narrow<u64>(utf8proc_charwidth(code_point)); }

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

Character take_character(std::string_view& text) {
  i32 code_point = -1;
  const i64 length = utf8proc_iterate(offset_by(text.data(), 0), narrow<i64>(text.size()), &code_point);
  const Character character{text.substr(0, length > 0 ? narrow<u64>(length) : 1), code_point};
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) result += printable(take_character(text));
  return result;
}

u64 width_of(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  u64 width = 0;
  while (!text.empty()) width += take_character(text).columns();
  return width;
}

std::string shortened(std::string_view text, u64 width) {
  std::string result;
  u64 columns = 0;
  u64 before_ellipsis = 0;
  while (!text.empty()) {
    const std::string shown = printable(take_character(text));
    columns += width_of(shown);
    if (columns > width) return result.substr(0, before_ellipsis) + "…";
    result += shown;
    if (columns < width) before_ellipsis = result.size();
  }
  return result;
}

}  // namespace gguf64
