#include "text/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace gguf64 {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text, int base) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string shape_text(const Shape& shape) { return shape.empty() ? "1" : fmt::to_string(fmt::join(shape, "x")); }

std::string size_text(u64 bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  u64 unit = 0;
  auto size = static_cast<double>(bytes);
  while (size >= 1024) {
    size /= 1024;
    ++unit;
  }
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string hex_text(std::span<const u8> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](u8 letter) { return std::tolower(letter); });
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const u64 end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

bool has_word(std::string_view list, std::string_view word) { return std::ranges::contains(split(list, ' '), word); }

std::optional<u64> parse_unsigned(std::string_view text, int base) { return parse<u64>(text, base); }
std::optional<i64> parse_signed(std::string_view text) { return parse<i64>(text, 10); }

}  // namespace gguf64
