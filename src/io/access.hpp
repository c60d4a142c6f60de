#pragma once

#include <filesystem>

namespace gguf64 {

/// Gives an open file the owner, the group, the mode and the access list of `original`, as far as this process may,
/// and never lets in more users. Does nothing if there is no such file.
void copy_access(const std::filesystem::path& original, int descriptor);

}  // namespace gguf64
