// The F32 tensor `X.scale` that multiplies the values of `X.weight`.
#pragma once

#include <span>

#include "gguf/model.hpp"
#include "io/observer.hpp"

namespace gguf64 {

/// The tensor that is named as this one's companion, if the model has one. It may be of any type and shape.
const Tensor* find_companion(const Model& model, const Tensor& weight);

/// Whether `scale` is one F32 value, or one for each index of the last axis of a matrix or a stack.
bool fits_as_companion(const Tensor& scale, const Tensor& weight);

/// One of these tensors that has no companion here, but is likely to have one in a shard that cannot be seen.
const Tensor* first_likely_scaled(const Model& model, std::span<const Tensor* const> tensors);

/// For part of a set: throws if another shard has, or is likely to have, a companion of these tensors.
/// Warns if one that cannot be read might.
void require_companions_in_reach(const Model& model, std::span<const Tensor* const> tensors, Observer& observer);

/// It concerns the activations of an NVFP4 head, and llama.cpp refuses it beside any other.
inline constexpr std::string_view kHeadInputScale = "output.input_scale";

}  // namespace gguf64
