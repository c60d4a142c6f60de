#include "text/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace gguf64::json {

std::string string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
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
