// Tensor data in big-endian files, as upstream's converter writes it.
#pragma once

#include <span>

#include "kernels/formats/types.hpp"

namespace gguf64 {

bool has_big_endian_form(Type type);

/// Turns whole blocks of such a type little-endian, in place.
void swap_byte_order(Type type, std::span<u8> blocks);

}  // namespace gguf64
