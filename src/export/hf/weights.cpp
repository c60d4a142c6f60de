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
    const Tensor& tensor = source_.tensor(filled(rule.gguf, suffix, layer));
    const View whole = View::of_values(tensor);
    Product product{filled(rule.hf, suffix, layer), whole, type_};
    switch (rule.transform) {
      case Transform::kNone: break;
      case Transform::kSubtractOne: product.addend = -1; break;
      case Transform::kTranspose:
        if (tensor.shape.size() == 2) product.view = whole.permuted({1, 0});
        break;
      case Transform::kUnpairQueries: unpair(product, source_.heads()); break;
      case Transform::kUnpairKeys: unpair(product, source_.kv_heads()); break;
      case Transform::kSplitExperts:
        require_shape(tensor, tensor.shape.size() == 3 && tensor.shape[2] == source_.count("expert_count"));
        for (u64 expert = 0; expert < tensor.shape[2]; ++expert) {
          const View one = whole.sliced({{}, {}, {narrow<i64>(expert), narrow<i64>(expert + 1)}});
          weights_.products.push_back(
              {filled(rule.hf, suffix, layer, expert), one.reshaped({tensor.shape[0], tensor.shape[1]}), type_});
        }
        return;
    }
    weights_.products.push_back(std::move(product));
  }

  /// In a head of size d, row j·d/2 + i is the file's row 2i + j.
  void unpair(Product& product, u64 heads) {
    const Tensor& tensor = *product.view.tensor;
    const u64 size = source_.head_size();
    require_shape(tensor, tensor.count() > 0 && !tensor.shape.empty() && size % 2 == 0 &&
                              checked_product(heads, size) == tensor.shape.back());
    product.view =
        product.view.reshaped({tensor.count() / tensor.shape.back(), 2, size / 2, heads}).permuted({0, 2, 1});
    product.dimensions = tensor.shape;
  }

  void require_shape(const Tensor& tensor, bool fits) const {
    if (!fits || tensor.count() == 0)
      source_.refuse(fmt::format("the tensor '{}' from the shape {}", tensor.name, shape_text(tensor.shape)));
  }

  Source& source_;
  Type type_;
  Weights weights_;
};

}  // namespace

Weights plan_weights(Source& source, Type type) { return Planner(source, type).plan(); }

}  // namespace gguf64::hf
