#include "inspect/check_scope.hpp"

#include <algorithm>
#include <set>

namespace gguf64 {
namespace {

using Names = std::set<std::string_view>;

std::vector<std::string_view> with_names_in(const Model& model, std::vector<std::string_view> names) {
  names.append_range(names_in(model));
  return names;
}

/// The tensors that a manifest of this selection has lines for.
Names lines_of(const Model& model, const Selection& selection, const NameFilter& filter, bool values) {
  const Tensors tensors = select(model, selection, filter);
  Names names;
  for (const Tensor* tensor : values ? without_ingredients(tensors) : tensors) names.insert(tensor->name);
  return names;
}

}  // namespace

std::unique_ptr<Model> with_scales_apart(const Model& model) {
  if (std::ranges::none_of(model.tensors(), is_scaled_but_not_nvfp4)) return nullptr;
  return std::make_unique<Model>(model.path(), model.is_lone_shard(), Companions::kOfNvfp4);
}

CheckScope::CheckScope(const Model& model, const Selection& selection, const std::vector<std::string_view>& listed,
                       bool values, Observer& observer)
    : model_(&model),
      reopened_(with_scales_apart(model)),
      is_first_part_(selection.part == 1),
      of_values_(values),
      filter_(selection, with_names_in(model, listed), model.path(), observer) {
  // The lines that a manifest has show which way it was made.
  if (reopened_ != nullptr) {
    const Names lines(listed.begin(), listed.end());
    const auto is_listed_apart = [&](const Tensor& weight) {
      return is_scaled_but_not_nvfp4(weight) && lines.contains(weight.name) &&
             lines.contains(weight.ingredients[0]->name);
    };
    const bool unfolded = values && std::ranges::any_of(model.tensors(), is_listed_apart);
    const bool selected_apart = lines == lines_of(*reopened_, selection, filter_, values) &&
                                lines != lines_of(model, selection, filter_, values);
    if (unfolded || selected_apart) model_ = reopened_.get();
    if (selected_apart && !std::ranges::includes(lines, lines_of(model, selection, filter_, values))) {
      observer.warn(model.path() +
                    ": some selected weights have scales that the manifest does not list, as 0.1.0 did "
                    "not; those are not checked, so make the manifest again");
    }
  }
  tensors_ = select(*model_, selection, filter_);
  if (const Finding* obstacle = obstacle_to(*model_, selection, tensors_)) obstacle->raise();
  warn_of_shifted_data(model, observer);
}

bool CheckScope::covers(const std::string& name) const {
  if (of_values_ && rightly_lacks(*model_, name, filter_)) return false;
  const Tensor* tensor = model_->find(name);
  return tensor != nullptr ? std::ranges::binary_search(tensors_, tensor) : is_first_part_ && filter_.takes(name);
}

void Ledger::list(const Subject& subject, bool agrees) {
  Account& account = accounts_[subject];
  account.listed = true;
  account.agrees &= agrees;
}

CheckReport Ledger::report() const {
  using enum Mismatch::Kind;
  CheckReport report;
  for (const auto& [subject, account] : accounts_) {
    if (account.found && account.listed && account.agrees) {
      ++report.matched;
    } else {
      report.mismatches.push_back({subject.name, !account.found ? kMissing : (account.listed ? kFailed : kUnlisted)});
    }
  }
  return report;
}

}  // namespace gguf64
