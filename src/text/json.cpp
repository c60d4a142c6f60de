#include "text/json.hpp"

#include <cmath>
#include <utility>

#include "text/unicode.hpp"

namespace gguf64::json {

Json number(long double value) {
  const auto nearest = static_cast<double>(value);
  if (std::isnan(nearest)) return "nan";
  if (std::isinf(nearest)) return nearest < 0 ? "-inf" : "inf";
  const bool is_long_integer = nearest != value && std::trunc(value) == value && -0x1p63L < value && value < 0x1p64L;
  if (!is_long_integer) return nearest;
  return value < 0 ? Json(static_cast<i64>(value)) : Json(static_cast<u64>(value));
}

std::string safe_text(const Json& value) {
  const auto dump = [](const Json& part, bool as_ascii) {
    return part.dump(-1, ' ', as_ascii, Json::error_handler_t::replace);
  };
  std::string plain = dump(value, false);
  if (is_plain_ascii(plain)) return plain;
  std::string result;
  for (std::string_view rest = plain; !rest.empty();) {
    const Character character = take_character(rest);
    if (character.is_unsafe()) {
      const std::string quoted_escape = dump(character.bytes, true);
      result.append(quoted_escape, 1, quoted_escape.size() - 2);
    } else {
      result += character.bytes;
    }
  }
  return result;
}

void Writer::value(const Json& value) {
  start_item();
  output_(text_of_(value));
  needs_comma_ = true;
}

Writer& Writer::key(std::string_view key) {
  start_item();
  // Most keys are ours, and starting the library's serializer for each would take a third of a long report's time.
  const bool needs_no_escape = is_plain_ascii(key) && key.find_first_of(R"("\)") == std::string_view::npos;
  output_(needs_no_escape ? '"' + std::string(key) + '"' : text_of_(key));
  output_(":");
  return *this;
}

void Writer::open(std::string_view bracket) {
  start_item();
  output_(bracket);
}

void Writer::close(std::string_view bracket) {
  output_(bracket);
  needs_comma_ = true;
}

void Writer::start_item() {
  if (std::exchange(needs_comma_, false)) output_(",");
}

}  // namespace gguf64::json
