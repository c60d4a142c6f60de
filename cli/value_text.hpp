// Metadata values, as tables show them.
#pragma once

#include <string>

#include "gguf/metadata.hpp"

namespace gguf64::cli {

/// Such as "u32" or "string[32000]".
std::string type_text(const Value& value);

/// On one line of at most `width` columns; long arrays show their first items.
std::string value_text(const Value& value, u64 width);

}  // namespace gguf64::cli
