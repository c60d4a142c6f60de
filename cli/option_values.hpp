// Reads the values of options. Each function throws a UsageError that shows what would do.
#pragma once

#include <string>
#include <string_view>

#include "cli/arguments.hpp"

namespace gguf64::cli {

/// A whole number from 1 to `most`.
u64 parse_count(std::string_view option, std::string_view text, u64 most = kMaxSize);

/// Such as "64MiB", "1.5 GB" or "4096".
u64 parse_size(std::string_view option, std::string_view text);

double parse_tolerance(const std::string& text);

/// "K/N".
void parse_part(std::string_view text, Selection& selection);

/// `choices` lists the types' names, as the help does.
Type parse_dtype(std::string_view text, std::string_view choices);

/// Empty for "blake3".
Algorithms parse_algorithms(std::string_view text);

/// The format that is named, or else the one that the path implies.
Format parse_format(const std::optional<std::string>& name, const std::string& path);

}  // namespace gguf64::cli
