#pragma once

#include <filesystem>
#include <vector>

namespace gguf64 {

/// The path, then what it links to, and so on. The last is no link, and need not exist.
inline std::vector<std::filesystem::path> chain_of_links(const std::filesystem::path& path) {
  constexpr std::size_t kMostLinks = 40;
  std::vector chain{path};
  std::error_code ignored;
  while (chain.size() <= kMostLinks && std::filesystem::is_symlink(chain.back(), ignored)) {
    chain.push_back(chain.back().parent_path() / std::filesystem::read_symlink(chain.back()));
  }
  return chain;
}

/// The file that writing to `path` would reach, even through a link to nothing.
inline std::filesystem::path resolved(const std::filesystem::path& path) {
  return std::filesystem::absolute(chain_of_links(path).back());
}

}  // namespace gguf64
