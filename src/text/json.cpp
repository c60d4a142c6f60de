#include "text/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "text/unicode.hpp"

namespace gguf64::json {

std::string string(std::string_view text) {
  const auto quoted = [](std::string_view part, bool as_ascii) {
    return nlohmann::json(part).dump(-1, ' ', as_ascii, nlohmann::json::error_handler_t::replace);
  };
  std::string plain = quoted(text, false);
  if (is_plain_ascii(plain)) return plain;
  std::string result;
  for (std::string_view rest = plain; !rest.empty();) {
    const Character character = take_character(rest);
    if (character.is_unsafe()) {
      const std::string escape = quoted(character.bytes, true);
      result.append(escape, 1, escape.size() - 2);
    } else {
      result += character.bytes;
    }
  }
  return result;
}

std::string number(long double value) {
  const auto nearest = static_cast<double>(value);
  if (std::isnan(nearest)) return string("nan");
  if (std::isinf(nearest)) return string(nearest < 0 ? "-inf" : "inf");
  const bool long_integer = nearest != value && std::trunc(value) == value && std::abs(value) <= 0x1p64L;
  return long_integer ? fmt::format("{:.0f}", value) : nlohmann::json(nearest).dump();
}

Object& Object::add(std::string_view key, std::string_view value) {
  if (!members_.empty()) members_ += ',';
  members_.append(string(key)).append(":").append(value);
  return *this;
}

}  // namespace gguf64::json
