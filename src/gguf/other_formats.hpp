// What people have in hand when a file, or a type id, is not what gguf64 knows.
#pragma once

#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// What a file that starts with these bytes is, and what to do about it.
std::string describe_other_format(std::string_view start);

/// What else a type id is known to have meant; empty if nothing.
std::string_view other_uses_of(u32 type_id);

}  // namespace gguf64
