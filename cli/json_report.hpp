// What the commands' JSON reports share.
#pragma once

#include <optional>

#include "cli/console.hpp"
#include "gguf/metadata.hpp"
#include "gguf/tensor.hpp"
#include "text/json.hpp"

namespace gguf64::cli {

/// Prints a line of the JSON that `write` gives.
void print_json(Console& console, const std::function<void(json::Writer&)>& write);
void print_json_object(Console& console, const std::function<void(json::Writer&)>& write_members);

void write_value(json::Writer& out, const Value& value);

/// The members "name", "type" and "shape".
void write_identity(json::Writer& out, const Tensor& tensor);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace gguf64::cli
