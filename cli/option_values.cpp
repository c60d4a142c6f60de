#include "cli/option_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace gguf64::cli {
namespace {

[[noreturn]] void refuse(std::string_view option, std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("{} {}: expected {}", option, text, wanted));
}

/// Takes a number off the front; NaN if there is none.
double take_number(std::string_view& text) {
  double number = NAN;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  return number;
}

}  // namespace

u64 parse_count(std::string_view option, std::string_view text, u64 most) {
  const u64 count = parse_unsigned(text).value_or(0);
  if (count == 0) refuse(option, text, "a whole number of 1 or more");
  return std::min(count, most);
}

u64 parse_size(std::string_view option, std::string_view text) {
  static const std::map<std::string, double> kUnits{
      {"", 1},         {"b", 1},        {"k", 0x1p10},  {"m", 0x1p20},  {"g", 0x1p30},   {"t", 0x1p40},
      {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"tb", 1e12},   {"kib", 0x1p10}, {"mib", 0x1p20},
      {"gib", 0x1p30}, {"tib", 0x1p40}, {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30},  {"ti", 0x1p40}};
  std::string_view rest = text;
  const double number = take_number(rest);
  const auto unit = kUnits.find(lower_case(rest.substr(rest.starts_with(' ') ? 1 : 0)));
  const double bytes = unit == kUnits.end() ? 0 : number * unit->second;
  if (std::isnan(bytes) || bytes < 1 || bytes > 0x1p62) refuse(option, text, "a size, such as 64MiB or 5GB");
  return static_cast<u64>(bytes);
}

double parse_tolerance(const std::string& text) {
  std::string_view rest = text;
  const double tolerance = take_number(rest);
  if (!rest.empty() || std::isnan(tolerance) || tolerance < 0) {
    refuse("--tolerance", text, "a relative error of 0 or more, such as 0.01");
  }
  return tolerance;
}

void parse_part(std::string_view text, Selection& selection) {
  const auto halves = split(text, '/');
  selection.part = parse_unsigned(halves.front()).value_or(0);
  selection.parts = parse_unsigned(halves.back()).value_or(0);
  if (halves.size() != 2 || selection.part == 0 || selection.part > selection.parts) {
    refuse("--part", text, "K/N with K from 1 to N, such as 2/8");
  }
}

Type parse_dtype(std::string_view text, std::string_view choices) {
  const auto names = split(choices, '|');
  const auto type = type_from_name(text);
  if (!type || std::ranges::find(names, lower_case(text)) == names.end()) refuse("--dtype", text, choices);
  return *type;
}

Algorithms parse_algorithms(std::string_view text) {
  Algorithms algorithms;
  if (lower_case(text) == "blake3") return algorithms;
  for (const std::string_view name : split(text, ',')) {
    const auto algorithm = algorithm_named(name);
    if (!algorithm) refuse("--algo", text, "blake3 alone, or any of xxh64,sha1,sha256,uuid");
    algorithms.insert(*algorithm);
  }
  return algorithms;
}

Format parse_format(const std::optional<std::string>& name, const std::string& path) {
  if (const auto format = name ? format_named(*name) : format_of_path(path)) return *format;
  if (name) refuse("--format", *name, "safetensors, npy, gguf, raw, text or hf");
  if (path == "-" || path.starts_with("/dev/")) return Format::kRaw;
  refuse("-o", path, "a name that ends in .safetensors, .npy, .gguf, .raw, .bin or .txt, or else --format");
}

}  // namespace gguf64::cli
