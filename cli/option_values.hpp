// Option values that CLI11 has no type for. Each function throws a UsageError that shows what would do.
#pragma once

#include <string>
#include <string_view>

#include "cli/arguments.hpp"

namespace gguf64::cli {

/// "K/N".
void parse_part(std::string_view text, Selection& selection);

/// Empty for "blake3".
Algorithms parse_algorithms(std::string_view text);

Format parse_format(std::string_view name);

/// The format of an output for which none was named.
Format implied_format(const std::string& path);

}  // namespace gguf64::cli
