// Metadata values and tensors, as reports show them.
#pragma once

#include <string>

#include "gguf/metadata.hpp"
#include "gguf/tensor.hpp"
#include "text/json.hpp"

namespace gguf64::cli {

/// Such as "u32" or "string[32000]".
std::string type_text(const Value& value);

/// On one line of at most `width` columns; long arrays show their first items.
std::string value_text(const Value& value, u64 width);

std::string value_json(const Value& value);

/// With the tensor's name, type and shape.
json::Object tensor_json(const Tensor& tensor);

}  // namespace gguf64::cli
