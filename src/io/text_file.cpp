#include "io/text_file.hpp"

#include <fcntl.h>

#include <array>

#include "io/descriptor.hpp"
#include "text/text.hpp"

namespace gguf64 {

std::string read_whole(const std::string& path, u64 limit) {
  const Descriptor descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) throw_system_error(path, "open");
  std::string text;
  std::array<char, 64 * kKiB> buffer{};
  while (const ssize_t got = read(descriptor.get(), buffer.data(), buffer.size())) {
    if (got < 0) throw_system_error(path, "read");
    text.append(buffer.data(), narrow<u64>(got));
    if (text.size() > limit) throw Error(path + ": is larger than the limit of " + size_text(limit));
  }
  return text;
}

}  // namespace gguf64
