// Bytes of a file that belong to no tensor.
#pragma once

#include "io/store.hpp"

namespace gguf64 {

/// What follows a model's last tensor and its padding.
enum class Surplus : u8 { kNone, kZeros, kAnotherModel, kUnexplained };

/// Whether the file holds only zeros in [start, end).
bool holds_only_zeros(const Store& file, u64 start, u64 end);

/// Whether another GGUF, with all its tensors, begins at that byte.
bool holds_whole_model(const Store& file, u64 start);

}  // namespace gguf64
