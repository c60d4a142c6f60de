// How names, shapes and sizes are written.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/unicode.hpp"

namespace gguf64 {

/// Dimensions, or coordinates, in GGUF order: row length first.
using Shape = std::vector<u64>;

/// Such as "4096x128256"; a scalar is "1".
std::string shape_text(const Shape& shape);

/// Such as "1.5 GiB".
std::string size_text(u64 bytes);

/// Such as "1 tensor" or "2 tensors".
std::string counted(u64 count, std::string_view noun);

std::string hex_text(std::span<const u8> bytes);
std::string lower_case(std::string_view text);

/// The parts between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Whether a list that is separated by spaces has this word.
bool has_word(std::string_view list, std::string_view word);

/// Nothing unless the whole text is a number of that type.
std::optional<u64> parse_unsigned(std::string_view text, int base = 10);
std::optional<i64> parse_signed(std::string_view text);

}  // namespace gguf64
