#include "io/scratch_file.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "io/file_store.hpp"
#include "io/output.hpp"

namespace gguf64 {
namespace {

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";  // /tmp is often memory.
}

}  // namespace

ScratchFile::ScratchFile(u64 bytes) : folder_(temporary_folder()) {
  {
    const auto held = hold_interruptions();
    std::string name = folder_ + "/.gguf64-XXXXXX";
    descriptor_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!descriptor_) throw_system_error(folder_, "create a file");
    unlink(name.c_str());
  }
  claim_room(descriptor_.get(), folder_, bytes);
}

void ScratchFile::write(u64 offset, std::span<const u8> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_.get(), bytes.data(), bytes.size(), narrow<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw_system_error(folder_, "write a temporary file");
    bytes = bytes.subspan(narrow<u64>(written));
    offset += narrow<u64>(written);
  }
}

std::unique_ptr<Store> ScratchFile::contents() const {
  return std::make_unique<FileStore>("/proc/self/fd/" + std::to_string(descriptor_.get()));
}

}  // namespace gguf64
