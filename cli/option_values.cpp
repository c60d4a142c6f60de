#include "cli/option_values.hpp"

#include <fmt/format.h>

namespace gguf64::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("expected {}, not '{}'", wanted, text));
}

}  // namespace

void parse_part(std::string_view text, Selection& selection) {
  const auto halves = split(text, '/');
  selection.part = parse_unsigned(halves.front()).value_or(0);
  selection.parts = parse_unsigned(halves.back()).value_or(0);
  if (halves.size() != 2 || selection.part == 0 || selection.part > selection.parts) {
    refuse(text, "K/N with K from 1 to N, such as 2/8");
  }
}

Algorithms parse_algorithms(std::string_view text) {
  Algorithms algorithms;
  if (lower_case(text) == "blake3") return algorithms;
  for (const std::string_view name : split(text, ',')) {
    const auto algorithm = algorithm_named(name);
    if (!algorithm) refuse(text, "blake3 alone, or any of xxh64,sha1,sha256,uuid");
    algorithms.insert(*algorithm);
  }
  return algorithms;
}

Format parse_format(std::string_view name) {
  if (const auto format = format_named(name)) return *format;
  refuse(name, "safetensors, npy, gguf, raw, text or hf");
}

Format implied_format(const std::string& path) {
  if (const auto format = format_of_path(path)) return *format;
  if (path == "-" || path.starts_with("/dev/")) return Format::kRaw;
  throw UsageError(fmt::format(
      "-o {}: expected a name that ends in .safetensors, .npy, .gguf, .raw, .bin or .txt, or else --format", path));
}

}  // namespace gguf64::cli
