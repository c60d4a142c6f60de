#include "kernels/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace gguf64 {

Buffer allocate_on_host(u64 bytes) {
  static constexpr std::align_val_t kCacheLine{64};
  static constexpr std::align_val_t kHugePage{2 * kMiB};
  // Huge pages are quicker to stride through, but a virtual machine can be slow to supply them. That pays for a
  // chunk's buffers, which are used again and again, and not for one long row's.
  if (bytes >= 16 * kMiB && bytes <= 128 * kMiB) {
    auto* data = static_cast<u8*>(::operator new(bytes, kHugePage));
    madvise(data, bytes, MADV_HUGEPAGE);
    return {data, [](void* pages) { ::operator delete(pages, kHugePage); }};
  }
  return {static_cast<u8*>(::operator new(bytes, kCacheLine)), [](void* data) { ::operator delete(data, kCacheLine); }};
}

}  // namespace gguf64
