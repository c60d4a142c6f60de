// Metadata values and tensors, as reports show them.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "gguf/metadata.hpp"
#include "gguf/tensor.hpp"
#include "text/json.hpp"

namespace gguf64::cli {

/// Such as "u32" or "string[32000]".
std::string type_text(const Value& value);

/// On one line of at most `width` columns; long arrays show their first items.
std::string value_text(const Value& value, u64 width);

/// In pieces, since an array's text is several times its size.
void print_json(const Value& value, Console& console);

/// With the tensor's name, type and shape.
json::Object tensor_json(const Tensor& tensor);

}  // namespace gguf64::cli
