// What people have in hand when a file, or a type id, is not what gguf64 knows.
#pragma once

#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// What a file of this name that starts with these bytes is, and what to do about it.
std::string describe_other_format(const std::string& path, std::string_view start);

/// What to do about a file that ends too soon.
std::string_view remedy_for_short_file(const std::string& path);

/// For a wrong size, which nothing in the file blames on either the download or the writer.
inline constexpr std::string_view kDownloadOrBlameWriter =
    "download it again, and if that gives the same bytes, its writer is at fault";

/// What else a type id is known to have meant; empty if nothing.
std::string_view other_uses_of(u32 type_id);

}  // namespace gguf64
