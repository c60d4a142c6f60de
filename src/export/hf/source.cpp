#include "export/hf/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "remedies.hpp"

namespace gguf64::hf {
namespace {

/// Settings that no answer depends on, or that the tensors' shapes give as well.
constexpr std::array kInertKeys{"vocab_size",
                                "tensor_data_layout",
                                "pooling_type",
                                "rope.scaling.finetuned",
                                "expert_shared_feed_forward_length",
                                "expert_used_count"};

}  // namespace

double as_written(float value) {
  const std::string digits = fmt::to_string(value);
  double result = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), result);
  return result;
}

Source::Source(const Model& model, const std::vector<Expression>& values) : model_(model) {
  for (const Expression& each : values) tensors_.emplace(each.origin().name, each);
  const std::string name(model.architecture());
  prefix_ = name + ".";
  const bool has_experts = count("expert_count", 0) > 0;
  std::set<std::string_view> known;
  for (const Architecture& row : architectures()) {
    known.insert(row.gguf);
    if (row.gguf == name && row.has_experts == has_experts) architecture_ = &row;
  }
  if (architecture_ == nullptr) {
    refuse(fmt::format("the architecture '{}'{} (only {})", name, has_experts ? " with experts" : "",
                       fmt::join(known, ", ")));
  }
  if (model.is_rotated()) refuse("rotated weights (prism.hadamard.*)");
  for (const char* key : kInertKeys) taken_keys_.insert(prefix_ + key);
}

Json Source::setting(std::string_view key) {
  const auto value = model_.metadata().find(*taken_keys_.insert(prefix_ + std::string(key)).first);
  if (!value) return nullptr;
  if (const auto text = value->as_string()) return *text;
  if (const auto flag = value->as_bool()) return *flag;
  const double number = value->as_number().value_or(NAN);
  if (!std::isfinite(number) || number < 0) refuse_setting(key);
  if (number == 0) return nullptr;
  if (const auto whole = value->as_unsigned()) return *whole;
  return value->type() == ValueType::kF32 ? as_written(static_cast<float>(number)) : number;
}

Json Source::required_setting(std::string_view key) {
  Json value = setting(key);
  if (!value.is_number()) refuse(fmt::format("a model without a number in the key '{}{}'", prefix_, key));
  return value;
}

u64 Source::count(std::string_view key, std::optional<u64> otherwise) {
  const Json value = otherwise ? setting(key) : required_setting(key);
  if (otherwise && value.is_null()) return *otherwise;
  if (!value.is_number_unsigned()) refuse_setting(key);
  return value;
}

double Source::number(std::string_view key, double otherwise) {
  return setting(key).is_null() ? otherwise : required_setting(key).get<double>();
}

const Expression* Source::optional_tensor(const std::string& name) {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) return nullptr;
  const Expression& values = found->second;
  if (!has_f32_values(values.type())) refuse(fmt::format("the tensor '{}' from {}", name, name_of(values.type())));
  taken_tensors_.insert(&values.origin());
  return &values;
}

const Expression& Source::tensor(const std::string& name) {
  const Expression* found = optional_tensor(name);
  if (found == nullptr) refuse(fmt::format("a model without the tensor '{}'", name));
  return *found;
}

void Source::require_all_taken() {
  for (const Tensor& tensor : model_.tensors()) {
    // An input scale concerns quantized activations, which the folder's model does not have.
    const bool matters = tensors_.contains(tensor.name) && !tensor.name.ends_with(".input_scale");
    if (matters && !taken_tensors_.contains(&tensor)) refuse("the tensor '" + tensor.name + "'");
  }
  if (setting("attention.causal") == false) refuse_setting("attention.causal");
  for (const Metadata::Entry& entry : model_.metadata().entries()) {
    if (entry.key.starts_with(prefix_) && !taken_keys_.contains(entry.key)) refuse("the key '" + entry.key + "'");
  }
}

void Source::refuse(const std::string& what) const {
  throw Error(fmt::format("{}: no verified rule exports {}", model_.path(), what), remedies::kWriteBareTensors);
}

void Source::refuse_setting(std::string_view key) const {
  refuse(fmt::format("this value of the key '{}{}'", prefix_, key));
}

}  // namespace gguf64::hf
