// The checksum manifest: a line for each tensor or key. What one release wrote, every later one must read.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/hash/blake3.hpp"

namespace gguf64 {

struct ManifestEntry {
  static constexpr std::string_view kKeyType = "KEY";

  std::string digest;  ///< Lower-case hexadecimal.
  std::string type;    ///< Such as "Q4_K", or kKeyType.
  std::string shape;
  std::string name;

  [[nodiscard]] bool is_key() const { return type == kKeyType; }
  bool operator==(const ManifestEntry&) const = default;
};

using Manifest = std::vector<ManifestEntry>;

/// Tensors bytewise by name, then keys.
void sort_manifest(Manifest& manifest);

std::string manifest_text(const Manifest& manifest);

/// The digest of that text.
std::string manifest_total(const Manifest& manifest);

/// A name as a manifest holds it: `\\` for a backslash, and `\xNN` for a control byte or a space at either end.
std::string escaped_name(std::string_view name);

/// A line that says something, without its line end.
struct ManifestLine {
  std::string_view path;
  u64 number;
  std::string_view rest;

  /// Takes the next field off the front.
  std::string_view field();
  /// Takes a digest of this many digits, in lower case.
  std::string digest(u64 digits);
  [[noreturn]] void refuse(const std::string& cause, Remedy remedy = {}) const;
};

/// Leaves out a BOM, blank lines and comments. Throws if nothing is left, or if it is another program's list.
std::vector<ManifestLine> manifest_lines(std::string_view text, std::string_view path);

/// Throws Error, with the line and the cause, for a line that cannot be read.
Manifest parse_manifest(std::span<const ManifestLine> lines);

}  // namespace gguf64
