#include "inspect/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/formats/types.hpp"
#include "remedies.hpp"
#include "text/text.hpp"

namespace gguf64 {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kHexDigits = "0123456789abcdef";

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string quoted_start(std::string_view field) {
  constexpr u64 kShown = 70;
  return fmt::format("'{}{}'", field.substr(0, kShown), field.size() > kShown ? "..." : "");
}

bool is_type(std::string_view field) { return lower_case(field) == "key" || type_from_name(field); }

std::string parse_type(ManifestLine& line) {
  const std::string_view field = line.field();
  if (lower_case(field) == "key") return std::string(ManifestEntry::kKeyType);
  if (const auto type = type_from_name(field)) return std::string(name_of(*type));
  if (field.empty()) line.refuse("it has only a digest", remedies::kCompareTotals);
  line.refuse(quoted_start(field) + " is not a tensor type; a line is DIGEST TYPE SHAPE NAME");
}

std::string parse_shape(ManifestLine& line) {
  const std::string field = lower_case(line.field());
  Shape shape;
  for (const std::string_view digits : split(field, 'x')) {
    const auto extent = parse_unsigned(digits);
    if (!extent) line.refuse(quoted_start(field) + " is not a shape, such as 4096x128256");
    shape.push_back(*extent);
  }
  return shape_text(shape);
}

std::string parse_name(const ManifestLine& line) {
  std::string name;
  for (std::string_view rest = line.rest; !rest.empty();) {
    const bool hex_escape = rest.size() >= 4 && rest[0] == '\\' && (rest[1] == 'x' || rest[1] == 'X');
    if (const auto byte = hex_escape ? parse_unsigned(rest.substr(2, 2), 16) : std::nullopt) {
      name += static_cast<char>(*byte);
      rest.remove_prefix(4);
    } else if (rest[0] == '\\' && !rest.starts_with(R"(\\)")) {
      line.refuse(R"(a backslash in a name must start \\ or \xNN)");
    } else {
      name += rest[0];
      rest.remove_prefix(rest[0] == '\\' ? 2 : 1);
    }
  }
  return name;
}

/// A line ends in LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<u64>(1, text.size()));
  return line;
}

/// "DIGEST  FILE" or "SHA256 (FILE) = DIGEST", as sha256sum, md5sum and b3sum print.
bool is_digest_of_a_file(ManifestLine line) {
  constexpr u64 kShortestDigest = 32;
  const std::string first = lower_case(line.field());
  if (line.rest.starts_with('(') && line.rest.contains(") = ")) return true;
  if (first.size() < kShortestDigest || first.find_first_not_of(kHexDigits) != std::string::npos) return false;
  const std::string_view second = line.field();
  if (second.empty() || is_type(second)) return false;
  return line.rest.empty() || line.rest.ends_with(".gguf");  // Or else it is a line of ours with a wrong type.
}

}  // namespace

void sort_manifest(Manifest& manifest) {
  std::ranges::sort(manifest, {},
                    [](const ManifestEntry& entry) { return std::pair(entry.is_key(), std::string_view(entry.name)); });
}

std::string escaped_name(std::string_view name) {
  std::string text;
  for (u64 i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<u8>(name[i]);
    if (byte < 0x20 || byte == 0x7F || (byte == ' ' && (i == 0 || i + 1 == name.size()))) {
      text += fmt::format("\\x{:02x}", byte);
    } else {
      text.append(byte == '\\' ? 2 : 1, name[i]);
    }
  }
  return text;
}

std::string manifest_text(const Manifest& manifest) {
  std::string text;
  for (const ManifestEntry& entry : manifest) {
    text += fmt::format("{}  {}  {}  {}\n", entry.digest, entry.type, entry.shape, escaped_name(entry.name));
  }
  return text;
}

std::string manifest_total(const Manifest& manifest) {
  const std::string text = manifest_text(manifest);
  return hex_text(Blake3::of({offset_by(text.data(), 0), text.size()}));
}

std::string_view ManifestLine::field() {
  const std::string_view taken = rest.substr(0, rest.find_first_of(kBlanks));
  rest = stripped(rest.substr(taken.size()));
  return taken;
}

std::string ManifestLine::digest(u64 digits) {
  std::string taken = lower_case(field());
  const bool is_uuid = digits % 8 != 0;
  if (taken.size() != digits ||
      taken.find_first_not_of(is_uuid ? "0123456789abcdef-" : kHexDigits) != std::string::npos) {
    refuse(fmt::format("{} is not a digest of {} hexadecimal digits", quoted_start(taken), digits));
  }
  return taken;
}

void ManifestLine::refuse(const std::string& cause, Remedy remedy) const {
  throw Error(fmt::format("{}: line {}: {}", path, number, cause), remedy);
}

std::vector<ManifestLine> manifest_lines(std::string_view text, std::string_view path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<ManifestLine> lines;
  u64 number = 0;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());  // Joined files have several.
    const ManifestLine entry{path, ++number, stripped(line)};
    if (line.contains('\0')) entry.refuse("it is not UTF-8 text; save the manifest as UTF-8");
    if (!entry.rest.empty() && entry.rest[0] != '#') lines.push_back(entry);
  }
  if (lines.empty()) throw Error(fmt::format("{}: the manifest has no entry; write one with gguf64 checksum", path));
  if (is_digest_of_a_file(lines[0])) {
    lines[0].refuse(
        "it is the digest of a whole file, as sha256sum or b3sum lists it; check it with that program's -c");
  }
  return lines;
}

Manifest parse_manifest(std::span<const ManifestLine> lines) {
  Manifest manifest;
  for (ManifestLine line : lines) {
    manifest.push_back({line.digest(2 * sizeof(Digest)), parse_type(line), parse_shape(line), parse_name(line)});
  }
  return manifest;
}

}  // namespace gguf64
