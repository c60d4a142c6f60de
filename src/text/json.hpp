// JSON written as text, piece by piece, since a tree of a million tensors or tokens would cost far more.
#pragma once

#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64::json {

inline constexpr std::string_view kNull = "null";

/// Bytes that are not UTF-8 become U+FFFD, and what could steer a terminal is escaped.
std::string string(std::string_view text);

/// One that is not finite is the string "nan", "inf" or "-inf". A 64-bit integer keeps all its digits.
std::string number(long double value);

inline std::string integer(std::integral auto value) { return std::to_string(value); }
inline std::string boolean(bool value) { return value ? "true" : "false"; }

/// `write(item)` gives each item's JSON.
template <class Items, class Write>
std::string array(const Items& items, Write write) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ',';
    text += write(item);
  }
  return text + ']';
}

template <class Integers>
std::string array(const Integers& integers) {
  return array(integers, [](auto value) { return integer(value); });
}

class Object {
 public:
  /// `value` is JSON already.
  Object& add(std::string_view key, std::string_view value);
  [[nodiscard]] std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace gguf64::json
