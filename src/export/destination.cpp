#include "export/destination.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "text/text.hpp"

namespace gguf64 {
namespace {

struct FormatNames {
  Format format;
  std::string_view name;
  std::string_view extension;  ///< "/", which no extension can be, for none.
};

constexpr std::array<FormatNames, 7> kFormats{{{Format::kSafetensors, "safetensors", ".safetensors"},
                                               {Format::kNpy, "npy", ".npy"},
                                               {Format::kGguf, "gguf", ".gguf"},
                                               {Format::kRaw, "raw", ".raw"},
                                               {Format::kRaw, "raw", ".bin"},
                                               {Format::kText, "text", ".txt"},
                                               {Format::kHf, "hf", "/"}}};

std::optional<Format> find_format(std::string_view text, std::string_view FormatNames::* field) {
  const auto* found = std::ranges::find(kFormats, lower_case(text), field);
  return found == kFormats.end() ? std::nullopt : std::optional(found->format);
}

}  // namespace

std::optional<Format> format_named(std::string_view name) { return find_format(name, &FormatNames::name); }

std::optional<Format> format_of_path(const std::string& path) {
  return find_format(std::filesystem::path(path).extension().string(), &FormatNames::extension);
}

}  // namespace gguf64
