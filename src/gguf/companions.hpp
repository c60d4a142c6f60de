// The F32 tensor `X.scale` that multiplies the values of `X.weight`. Only Model calls these; to all else, a companion
// is one of its weight's ingredients.
#pragma once

#include <span>

#include "gguf/model.hpp"

namespace gguf64 {

/// Makes the weight's companion, if it has one, its ingredient. Gives a finding if there is one that cannot be used.
std::optional<Finding> link_companion(const Model& model, Tensor& weight);

/// The weight's stored values, times its companion's if it has one.
Expression with_companion(const Tensor& weight);

/// One of these tensors that has no companion here, but is likely to have one in a shard that cannot be seen.
const Tensor* first_likely_scaled(const Model& model, std::span<const Tensor* const> tensors);

/// For part of a set: throws if another shard has, or is likely to have, a companion of these tensors.
/// Warns if one that cannot be read might.
void require_companions_in_reach(const Model& model, std::span<const Tensor* const> tensors, Observer& observer);

}  // namespace gguf64
