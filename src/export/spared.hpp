// Which tensors llama.cpp needs in F32, whatever the rest of a model is.
#pragma once

#include "gguf/model.hpp"

namespace gguf64 {

/// Vectors, and the matrices that llama-quantize leaves alone.
bool must_be_f32(const Tensor& tensor);

/// Whether any matrix has fewer than 32 bits a value. If so, the model's converter chose F32 for those that have it.
bool has_narrow_matrices(const Model& model);

}  // namespace gguf64
