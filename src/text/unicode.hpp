// Text from strangers, on its way to a terminal.
#pragma once

#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64 {

struct Character {
  std::string_view bytes;
  i32 code_point;  ///< Negative for a byte that is not UTF-8.

  /// Whether it could steer a terminal, or reorder or hide the text around it.
  [[nodiscard]] bool is_unsafe() const;
  [[nodiscard]] u64 columns() const;
};

/// Whether each byte is a safe character of one column, as in nearly every name.
bool is_plain_ascii(std::string_view text);

/// Takes a character off the front of text that is not empty.
Character take_character(std::string_view& text);

/// The text with each byte of an unsafe character as `\xNN`.
std::string printable(std::string_view text);

/// The columns that printable text takes.
u64 width_of(std::string_view text);

/// The printable text, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, u64 width);

}  // namespace gguf64
