// What checks against both kinds of manifest share: which tensors count, and how each fared.
#pragma once

#include <map>
#include <memory>

#include "inspect/check.hpp"

namespace gguf64 {

inline bool is_scaled_but_not_nvfp4(const Tensor& tensor) {
  return !tensor.ingredients.empty() && tensor.known_type != Type::NVFP4;
}

/// 0.1.0 took any scale but NVFP4's for a tensor like the others: it neither folded it in, nor selected it with its
/// weight. This is the model as its manifests see it, or null if it has no such scale.
std::unique_ptr<Model> with_scales_apart(const Model& model);

/// The tensors that a check reads, and the lines that it answers for.
class CheckScope {
 public:
  /// `listed` are the manifest's tensors, and `values` says whether it is of values. Raises what stops the reading.
  CheckScope(const Model& model, const Selection& selection, const std::vector<std::string_view>& listed, bool values,
             Observer& observer);

  /// The model as the manifest's writer saw it.
  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const Tensors& tensors() const { return tensors_; }
  [[nodiscard]] bool covers(const std::string& name) const;

 private:
  const Model* model_;
  std::unique_ptr<Model> reopened_;
  bool is_first_part_;
  bool of_values_;
  NameFilter filter_;
  Tensors tensors_;
};

/// For each tensor, key or file: whether the model has it, and whether the lines that list it agree.
class Ledger {
 public:
  struct Subject {
    bool is_other;  ///< Than a tensor.
    std::string name;
    auto operator<=>(const Subject&) const = default;
  };

  void find(const Subject& subject) { accounts_[subject].found = true; }
  void list(const Subject& subject, bool agrees);

  [[nodiscard]] CheckReport report() const;

 private:
  struct Account {
    bool found = false;
    bool listed = false;
    bool agrees = true;
  };
  std::map<Subject, Account> accounts_;
};

}  // namespace gguf64
