#include "export/hf/weights.hpp"

#include <fmt/format.h>

namespace gguf64::hf {
namespace {

std::string filled(std::string_view pattern, std::string_view suffix, u64 layer, u64 expert = 0) {
  return fmt::format(fmt::runtime(pattern), layer, expert).append(suffix);
}

class Planner {
 public:
  Planner(Source& source, Type type) : source_(source), type_(type) {}

  Weights plan() {
    const std::vector<TensorRule>& rules = source_.architecture().tensors;
    const auto in_layers = [](const TensorRule& rule) { return rule.gguf.starts_with("blk."); };
    for (const TensorRule& rule : rules) {
      if (rule.bias != kNoBias && rule.bias != kAlwaysBias) {
        weights_.bias_switches[rule.bias] |= source_.optional_tensor(filled(rule.gguf, ".bias", 0)) != nullptr;
      }
      if (!in_layers(rule)) apply(rule, 0);
    }
    for (u64 layer = 0; layer < source_.layers(); ++layer) {
      for (const TensorRule& rule : rules) {
        if (in_layers(rule)) apply(rule, layer);
      }
    }
    weights_.tied = source_.optional_tensor("output.weight") == nullptr;
    if (!weights_.tied) apply({"output", "lm_head"}, 0);
    return std::move(weights_);
  }

 private:
  void apply(const TensorRule& rule, u64 layer) {
    apply(rule, ".weight", layer);
    if (rule.bias == kAlwaysBias || (rule.bias != kNoBias && weights_.bias_switches[rule.bias]))
      apply(rule, ".bias", layer);
  }

  void apply(const TensorRule& rule, std::string_view suffix, u64 layer) {
    const Expression& stored = source_.tensor(filled(rule.gguf, suffix, layer));
    if (rule.transform != Transform::kSplitExperts) {
      weights_.products.push_back({filled(rule.hf, suffix, layer), transformed(stored, rule.transform), type_});
      return;
    }
    const Shape& shape = stored.shape();
    require_shape(stored, shape.size() == 3 && shape[2] == source_.count("expert_count"));
    for (u64 expert = 0; expert < shape[2]; ++expert) {
      const Expression one = stored.sliced({{}, {}, {narrow<i64>(expert), narrow<i64>(expert + 1)}});
      weights_.products.push_back({filled(rule.hf, suffix, layer, expert), one.reshaped({shape[0], shape[1]}), type_});
    }
  }

  Expression transformed(const Expression& stored, Transform transform) {
    switch (transform) {
      case Transform::kSubtractOne: return stored.plus(-1);
      case Transform::kTranspose: return stored.shape().size() == 2 ? stored.permuted({1, 0}) : stored;
      case Transform::kUnpairQueries: return unpaired(stored, source_.heads());
      case Transform::kUnpairKeys: return unpaired(stored, source_.kv_heads());
      default: return stored;
    }
  }

  /// In a head of size d, row j·d/2 + i is the file's row 2i + j.
  Expression unpaired(const Expression& stored, u64 heads) {
    const Shape& shape = stored.shape();
    const u64 size = source_.head_size();
    require_shape(stored, !shape.empty() && size % 2 == 0 && checked_product(heads, size) == shape.back());
    return stored.reshaped({stored.count() / shape.back(), 2, size / 2, heads}).permuted({0, 2, 1}).reshaped(shape);
  }

  void require_shape(const Expression& stored, bool fits) const {
    if (!fits || stored.count() == 0)
      source_.refuse(
          fmt::format("the tensor '{}' from the shape {}", stored.origin().name, shape_text(stored.shape())));
  }

  Source& source_;
  Type type_;
  Weights weights_;
};

}  // namespace

Weights plan_weights(Source& source, Type type) { return Planner(source, type).plan(); }

}  // namespace gguf64::hf
