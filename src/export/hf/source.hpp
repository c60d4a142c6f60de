#pragma once

#include <map>
#include <set>
#include <string>

#include "export/hf/architectures.hpp"
#include "gguf/model.hpp"
#include "text/json.hpp"

namespace gguf64::hf {

/// A model on its way out. It remembers which tensors and settings the rules have taken, because one that none took
/// would make the folder load and be wrong.
class Source {
 public:
  /// `values` are those of all the model's tensors. Throws if no rules cover its architecture.
  Source(const Model& model, const std::vector<Expression>& values);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Architecture& architecture() const { return *architecture_; }

  /// A key of the architecture, without its prefix; null if it is missing or 0.
  Json setting(std::string_view key);
  Json required_setting(std::string_view key);
  u64 count(std::string_view key, std::optional<u64> otherwise = std::nullopt);
  double number(std::string_view key, double otherwise);

  u64 layers() { return count("block_count"); }
  u64 heads() { return count("attention.head_count"); }
  u64 kv_heads() { return count("attention.head_count_kv", heads()); }
  u64 head_size() { return count("attention.key_length", count("embedding_length") / heads()); }

  const Expression* optional_tensor(const std::string& name);
  const Expression& tensor(const std::string& name);

  void require_all_taken();

  /// Throws "PATH: no verified rule exports WHAT".
  [[noreturn]] void refuse(const std::string& what) const;
  [[noreturn]] void refuse_setting(std::string_view key) const;

 private:
  const Model& model_;
  const Architecture* architecture_ = nullptr;
  std::string prefix_;
  std::set<std::string> taken_keys_;
  std::map<std::string_view, Expression> tensors_;
  std::set<const Tensor*> taken_tensors_;
};

/// The double with a float's shortest digits, so that 1e-5 stays 1e-5.
double as_written(float value);

}  // namespace gguf64::hf
