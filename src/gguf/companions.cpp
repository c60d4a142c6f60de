#include "gguf/companions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "remedies.hpp"

namespace gguf64 {
namespace {

constexpr std::string_view kWeight = ".weight";

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.substr(0, name.size() - suffix.size());
}

/// Gemma 4 has two scales that are parameters of their own. Beside NVFP4 or F8, the converter merges one into the
/// companion.
bool has_own_parameter(const Model& model, const Tensor& weight) {
  if (needs_companion(weight.type())) return false;
  if (weight.name.ends_with("ffn_gate_inp.weight")) return true;
  constexpr std::string_view kExperts = "ffn_down_exps.weight";
  if (!weight.name.ends_with(kExperts)) return false;
  // Only the first shard names the architecture, and it may be absent.
  const std::string router_scale = std::string(without_suffix(weight.name, kExperts)) + "ffn_gate_inp.scale";
  return model.architecture().starts_with("gemma4") || model.find(router_scale) != nullptr;
}

/// None if the tensor cannot have a companion.
std::vector<std::string> companion_names(const Model& model, const Tensor& weight) {
  if (!weight.bytes || !has_f32_values(weight.type()) || !weight.name.ends_with(kWeight)) return {};
  if (has_own_parameter(model, weight)) return {};
  return {std::string(without_suffix(weight.name, kWeight)) + ".scale", weight.name + ".scale"};
}

[[noreturn]] void refuse_alone(const Tensor& weight, const std::string& cause) {
  throw Error(fmt::format("{} {}, and its values are wrong without it", weight.label(), cause),
              remedies::kReadWholeSet);
}

/// The tensor that is named as this one's companion, if the model has one. It may be of any type and shape.
const Tensor* find_companion(const Model& model, const Tensor& weight) {
  for (const std::string& name : companion_names(model, weight)) {
    if (const Tensor* scale = model.find(name)) return scale;
  }
  return nullptr;
}

/// Whether `scale` is one F32 value, or one for each index of the last axis of a matrix or a stack.
bool fits_as_companion(const Tensor& scale, const Tensor& weight) {
  const bool one_for_each = weight.shape.size() > 1 && scale.count() == weight.shape.back();
  return scale.known_type == Type::F32 && (scale.count() == 1 || one_for_each);
}

}  // namespace

std::optional<Finding> link_companion(const Model& model, Tensor& weight) {
  const Tensor* scale = find_companion(model, weight);
  if (scale == nullptr) return std::nullopt;
  if (fits_as_companion(*scale, weight)) {
    weight.ingredients = {scale};
    return std::nullopt;
  }
  if (!needs_companion(weight.type())) return std::nullopt;  // It is some other parameter.
  // Ignoring it would give weights that are wrong by its factor.
  return weight.finding(
      codes::kMalformed,
      fmt::format("has the companion '{}' ({} {}), which is not one F32 value, or one for each index of its last axis",
                  scale->name, scale->type_name(), shape_text(scale->shape)));
}

Expression with_companion(const Tensor& weight) {
  const Expression stored = Expression::stored(weight);
  return weight.ingredients.empty() ? stored : stored.times(Expression::stored(*weight.ingredients.front()));
}

const Tensor* first_likely_scaled(const Model& model, std::span<const Tensor* const> tensors) {
  // A scale in one layer speaks for the same weight in the others.
  std::set<std::string> scaled_kinds;
  for (const Tensor& tensor : model.tensors()) {
    for (const std::string_view suffix : {".scale", ".input_scale"}) {
      if (tensor.name.ends_with(suffix)) scaled_kinds.insert(without_layer(without_suffix(tensor.name, suffix)));
    }
  }
  const auto found = std::ranges::find_if(tensors, [&](const Tensor* tensor) {
    if (find_companion(model, *tensor) != nullptr || companion_names(model, *tensor).empty()) return false;
    return needs_companion(tensor->type()) ||
           scaled_kinds.contains(without_layer(without_suffix(tensor->name, kWeight)));
  });
  return found == tensors.end() ? nullptr : *found;
}

void require_companions_in_reach(const Model& model, std::span<const Tensor* const> tensors, Observer& observer) {
  if (!model.is_lone_shard() && model.gap() == nullptr) return;
  std::map<std::string, const Tensor*> weights_by_companion;
  for (const Tensor* tensor : tensors) {
    if (find_companion(model, *tensor) != nullptr) continue;
    for (const std::string& name : companion_names(model, *tensor)) weights_by_companion[name] = tensor;
  }
  if (weights_by_companion.empty()) return;

  u64 headers_read = 0;
  for (const std::string& path : model.set_paths()) {
    std::optional<Header> header = model.header_of(path);
    if (!header) continue;  // The others need not be there.
    ++headers_read;
    for (Tensor& scale : header->tensors) {
      const auto weight = weights_by_companion.find(scale.name);
      scale.known_type = type_from_id(scale.type_id);
      if (weight != weights_by_companion.end() && fits_as_companion(scale, *weight->second)) {
        refuse_alone(*weight->second, fmt::format("has the scale '{}' in {}", scale.name, path));
      }
    }
  }
  if (headers_read == model.metadata().find_unsigned("split.count")) return;
  if (const Tensor* weight = first_likely_scaled(model, tensors)) {
    refuse_alone(*weight, "is likely to have a scale in a shard that cannot be read");
  }
  observer.warn(model.path() + ": some shards cannot be read, so any scale of a weight that they hold is not applied");
}

}  // namespace gguf64
