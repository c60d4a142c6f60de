#pragma once

#include "export/hf/source.hpp"

namespace gguf64::hf {

/// Adds the base and the scaling of rotary positions, which a GGUF keeps in keys or in tensors of factors.
void add_rope(Source& source, Json& config);

}  // namespace gguf64::hf
