#include "gguf/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace gguf64 {
namespace {

bool matches(const std::string& glob, const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; }

/// The edits that turn `typed` into some part of `name`.
u64 distance(std::string_view typed, std::string_view name) {
  constexpr u64 kCompared = 100;
  typed = typed.substr(0, kCompared);
  name = name.substr(0, kCompared);
  std::vector<u64> row(name.size() + 1);
  for (const char letter : typed) {
    u64 diagonal = row[0]++;
    for (u64 i = 0; i < name.size(); ++i) {
      const u64 replaced = diagonal + (letter == name[i] ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({replaced, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return std::ranges::min(row);
}

std::string near_names(std::string_view typed, const std::vector<std::string_view>& names) {
  constexpr u64 kShown = 3;
  std::set<std::tuple<u64, u64, std::string_view>> nearest;
  for (const std::string_view name : names) {
    nearest.emplace(distance(typed, name), name.size(), name);
    if (nearest.size() > kShown) nearest.erase(std::prev(nearest.end()));
  }
  std::vector<std::string_view> shown;
  for (const auto& near : nearest) shown.push_back(std::get<std::string_view>(near));
  return shown.empty() ? "it has no tensors" : fmt::format("near names: {}", fmt::join(shown, ", "));
}

u64 weight_of(const Tensor* tensor) {
  u64 bytes = tensor->bytes.value_or(0);
  for (const Tensor* ingredient : tensor->ingredients) bytes += ingredient->bytes.value_or(0);
  return bytes;
}

/// Deals the tensors, largest first, to the lightest group.
Tensors dealt_to(Tensors tensors, const Selection& selection) {
  std::ranges::stable_sort(tensors, [](const Tensor* a, const Tensor* b) {
    return weight_of(a) != weight_of(b) ? weight_of(a) > weight_of(b) : a->name < b->name;
  });
  std::set<std::pair<u64, u64>> loads;
  for (u64 part = 1; part <= std::min<u64>(selection.parts, tensors.size()); ++part) loads.emplace(0, part);
  Tensors share;
  for (const Tensor* tensor : tensors) {
    const auto [load, part] = loads.extract(loads.begin()).value();
    loads.emplace(load + weight_of(tensor), part);
    if (part == selection.part) share.push_back(tensor);
  }
  return share;
}

Tensors select_readable(const Model& model, const Selection& selection, Observer& observer) {
  Tensors tensors;
  if (obstacle_to(model, selection, {}) == nullptr) tensors = select(model, selection, observer);
  if (const Finding* obstacle = obstacle_to(model, selection, tensors)) obstacle->raise();
  return tensors;
}

/// Whether the selection names each tensor that it wants, and all are there with their ingredients.
bool is_within_reach(const Model& model, const Selection& selection) {
  Tensors named;
  for (const std::string& name : selection.include) named.push_back(model.find(name));
  return !named.empty() && !std::ranges::contains(named, nullptr) && !model.may_hide_ingredients_of(named);
}

}  // namespace

bool NameFilter::Patterns::match(const std::string& name) const {
  return names.contains(name) ||
         std::ranges::any_of(globs, [&](const std::string& glob) { return matches(glob, name); });
}

NameFilter::NameFilter(const Selection& selection, const std::vector<std::string_view>& names, const std::string& path,
                       Observer& observer)
    : includes_all_(selection.include.empty()) {
  if (selection.include.empty() && selection.exclude.empty()) return;
  const std::unordered_set<std::string_view> known(names.begin(), names.end());
  const auto resolve = [&](const std::vector<std::string>& given) {
    Patterns patterns;
    for (const std::string& pattern : given) {
      if (known.contains(pattern)) {
        patterns.names.insert(pattern);
      } else {
        patterns.globs.push_back(pattern);
      }
    }
    return patterns;
  };
  include_ = resolve(selection.include);
  exclude_ = resolve(selection.exclude);
  const auto is_idle = [&](const std::string& glob) {
    return std::ranges::none_of(names, [&](std::string_view name) { return matches(glob, std::string(name)); });
  };
  for (const std::string& glob : include_.globs) {
    if (is_idle(glob))
      throw UsageError(fmt::format("{}: no tensor matches '{}'; {}", path, glob, near_names(glob, names)));
  }
  const auto is_taken = [&](std::string_view name) { return takes(std::string(name)); };
  if (!selection.may_be_empty && !names.empty() && std::ranges::none_of(names, is_taken)) {
    throw UsageError(fmt::format("{}: excluding '{}' leaves no tensor", path, fmt::join(selection.exclude, "', '")));
  }
  for (const std::string& glob : exclude_.globs) {
    if (!is_idle(glob)) continue;
    observer.warn(
        fmt::format("{}: no tensor matches '{}', so it excludes nothing; {}", path, glob, near_names(glob, names)));
  }
}

bool NameFilter::takes(const std::string& name) const {
  return (includes_all_ || include_.match(name)) && !exclude_.match(name);
}

std::vector<std::string_view> names_in(const Model& model) {
  std::vector<std::string_view> names;
  for (const Tensor& tensor : model.tensors()) names.emplace_back(tensor.name);
  return names;
}

Tensors select(const Model& model, const Selection& selection, const NameFilter& filter) {
  Tensors tensors;
  for (const Tensor& tensor : model.tensors()) {
    if (filter.takes(tensor.name)) tensors.push_back(&tensor);
  }
  tensors = without_ingredients(std::move(tensors));
  if (selection.parts > 1) tensors = dealt_to(std::move(tensors), selection);
  for (const Tensor* tensor : Tensors(tensors)) tensors.append_range(tensor->ingredients);
  std::ranges::sort(tensors);  // They point into one table.
  tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
  return tensors;
}

Tensors select(const Model& model, const Selection& selection, Observer& observer) {
  return select(model, selection, NameFilter(selection, names_in(model), model.path(), observer));
}

bool is_narrowed(const Model& model, const Selection& selection) {
  return !selection.include.empty() && select(model, {selection.include}).size() < model.tensors().size();
}

const Finding* obstacle_to(const Model& model, const Selection& selection, const Tensors& tensors) {
  const Finding* gap = model.gap();
  if (gap != nullptr && is_within_reach(model, selection)) gap = nullptr;
  const Finding* fault = model.fault_among(tensors);
  return fault != nullptr && fault->is_graver_than(gap) ? fault : gap;
}

bool rightly_lacks(const Model& model, const std::string& name, const NameFilter& filter) {
  if (name != kHeadInputScale || model.find(name) != nullptr) return false;
  const Tensor* head = model.find("output.weight");
  return head != nullptr && head->known_type && !needs_companion(head->type()) && filter.takes(head->name);
}

void warn_of_shifted_data(const Model& model, Observer& observer) {
  for (const Finding& finding : model.findings()) {
    if (finding.may_shift_data) observer.warn(finding.message);
  }
}

Tensors select_sound(const Model& model, const Selection& selection, Observer& observer) {
  Tensors tensors = select_readable(model, selection, observer);
  warn_of_shifted_data(model, observer);
  return tensors;
}

Tensors select_to_write(const Model& model, const Selection& selection, Observer& observer) {
  Tensors tensors = select_readable(model, selection, observer);
  const auto damage = std::ranges::find_if(model.findings(), &Finding::may_shift_data);
  if (damage != model.findings().end()) {
    const auto is_a_name = [&](const std::string& pattern) { return model.find(pattern) != nullptr; };
    const bool by_name = !selection.include.empty() && std::ranges::all_of(selection.include, is_a_name);
    if (!by_name && !is_narrowed(model, selection)) damage->raise();
    warn_of_shifted_data(model, observer);
  }
  return tensors;
}

}  // namespace gguf64
