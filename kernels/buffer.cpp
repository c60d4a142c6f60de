#include "kernels/buffer.hpp"

#include <new>

namespace gguf64 {

Buffer allocate_on_host(u64 bytes) {
  static constexpr std::align_val_t kCacheLine{64};
  return {static_cast<u8*>(::operator new(bytes, kCacheLine)), [](void* data) { ::operator delete(data, kCacheLine); }};
}

}  // namespace gguf64
