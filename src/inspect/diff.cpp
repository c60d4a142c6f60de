#include "inspect/diff.hpp"

#include <algorithm>

#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

using enum TensorDiff::Status;

std::vector<KeyDiff> diff_keys(const Metadata& a, const Metadata& b) {
  std::vector<KeyDiff> keys;
  for (const Metadata::Entry& entry : a.entries()) {
    if (b.find(entry.key) != entry.value()) keys.push_back({entry.key, entry.value(), b.find(entry.key)});
  }
  for (const Metadata::Entry& entry : b.entries()) {
    if (!a.find(entry.key)) keys.push_back({entry.key, std::nullopt, entry.value()});
  }
  return keys;
}

std::vector<TensorDiff> pair_tensors(const Model& a, const Model& b, const Selection& selection, Observer& observer) {
  std::vector<std::string_view> names = names_in(a);
  names.append_range(names_in(b));
  const NameFilter filter(selection, names, a.path(), observer);
  const Tensors in_a = select(a, selection, filter);
  const Tensors in_b = select(b, {}, filter);

  const Finding* obstacle_a = obstacle_to(a, selection, in_a);
  const Finding* obstacle_b = obstacle_to(b, selection, in_b);
  if (obstacle_b != nullptr && obstacle_b->is_graver_than(obstacle_a)) obstacle_b->raise();
  if (obstacle_a != nullptr) obstacle_a->raise();
  const std::vector<Expression> values_a = a.values(in_a, observer);
  const std::vector<Expression> values_b = b.values(in_b, observer);
  warn_of_shifted_data(a, observer);
  warn_of_shifted_data(b, observer);

  const Tensors valued_a = without_ingredients(select(a, {}, filter));
  const Tensors valued_b = without_ingredients(in_b);
  const auto counterpart = [](const Model& model, const Tensors& valued, const Tensor& tensor) {
    const Tensor* found = model.find(tensor.name);
    return std::ranges::binary_search(valued, found) ? found : nullptr;
  };
  std::vector<TensorDiff> pairs;
  for (const Expression& values : values_a) {
    const Tensor* tensor = &values.origin();
    const Tensor* other = counterpart(b, valued_b, *tensor);
    const bool comparable = other != nullptr && trimmed(tensor->true_shape) == trimmed(other->true_shape);
    pairs.push_back({tensor, other, comparable ? kEqual : (other != nullptr ? kShape : kOnlyA)});
  }
  for (const Expression& values : values_b) {
    const Tensor* tensor = &values.origin();
    if (selection.part == 1 && counterpart(a, valued_a, *tensor) == nullptr) pairs.push_back({nullptr, tensor, kOnlyB});
  }
  std::erase_if(pairs, [&](const TensorDiff& pair) {
    return rightly_lacks(a, pair.name(), filter) || rightly_lacks(b, pair.name(), filter);
  });
  return pairs;
}

void compare_values(const Model& a, const Model& b, const std::vector<TensorDiff*>& pairs, const Execution& execution) {
  Pass pass;
  pass.tasks.reserve(pairs.size());
  for (const TensorDiff* pair : pairs) pass.tasks.push_back({{a.values(*pair->a), b.values(*pair->b)}});
  std::mutex mutex;
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    return [&, part = worker.backend().compare(worker.values(0), worker.values(1))](u32 /*stage*/) {
      const std::scoped_lock lock(mutex);
      pairs[chunk.task]->difference.add(part, chunk.first());
    };
  };
  run(pass, execution);
}

}  // namespace

bool Diff::same() const {
  return std::ranges::all_of(keys, [](const KeyDiff& key) { return describes_storage(key.key); }) &&
         std::ranges::all_of(tensors,
                             [](const TensorDiff& tensor) { return tensor.status == kEqual || tensor.tolerated; });
}

Diff diff(const Model& a, const Model& b, const Selection& selection, const DiffOptions& options,
          const Execution& execution) {
  Diff result{{}, pair_tensors(a, b, selection, *execution.observer)};
  if (!options.tensors_only && selection.part == 1) result.keys = diff_keys(a.metadata(), b.metadata());

  std::vector<TensorDiff*> comparable;
  for (TensorDiff& pair : result.tensors) {
    if (pair.status == kEqual) comparable.push_back(&pair);
  }
  compare_values(a, b, comparable, execution);
  for (TensorDiff* pair : comparable) {
    const Difference& difference = pair->difference;
    if (difference.unequal.count == 0) continue;
    pair->status = kDiffers;
    // Integers are ids and indices, where a near miss is as wrong as any.
    const bool exact = is_integer(pair->a->type()) || is_integer(pair->b->type()) || difference.unequal_non_finite > 0;
    pair->tolerated = options.tolerance && !exact && difference.relative() <= *options.tolerance;
  }
  return result;
}

}  // namespace gguf64
