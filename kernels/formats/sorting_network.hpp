#pragma once

#include <bit>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// Calls `exchange(i, j)`, with i < j, for each comparator of Batcher's merge-exchange network on `size` items.
template <class Exchange>
constexpr void for_each_comparator(u32 size, Exchange exchange) {
  const u32 top = std::bit_ceil(size) / 2;
  for (u32 bit = top; bit > 0; bit /= 2) {
    const auto pass = [&](u32 distance, u32 wanted) {
      for (u32 i = 0; i + distance < size; ++i) {
        if ((i & bit) == wanted) exchange(i, i + distance);
      }
    };
    pass(bit, 0);
    for (u32 span = top; span > bit; span /= 2) pass(span - bit, bit);
  }
}

}  // namespace gguf64
