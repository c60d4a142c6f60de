#pragma once

#include "inspect/check.hpp"
#include "inspect/serial_hashes.hpp"

namespace gguf64 {

/// check(), against what llama-gguf-hash printed for a model, or for each shard of one.
CheckReport check_serial(const Model& model, const Selection& selection, std::span<const SerialLine> listed,
                         const Execution& execution);

}  // namespace gguf64
