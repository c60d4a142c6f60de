#include "inspect/stats.hpp"

#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

void summarize(Pass& pass, std::vector<TensorStats>& tensors, const Execution& execution) {
  std::mutex mutex;
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    return [&, part = worker.backend().summarize(worker.values())](u32 /*stage*/) {
      const std::scoped_lock lock(mutex);
      tensors[chunk.task].summary.add(part);
    };
  };
  run(pass, execution);
}

void count_bins(Pass& pass, std::vector<TensorStats>& tensors, const Execution& execution) {
  std::mutex mutex;
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    TensorStats& tensor = tensors[chunk.task];
    if (tensor.summary.finite() == 0) return {};
    Histogram part{static_cast<double>(tensor.summary.min), static_cast<double>(tensor.summary.max)};
    worker.backend().count_bins(worker.values(), part);
    return [&mutex, &tensor, part](u32 /*stage*/) {
      const std::scoped_lock lock(mutex);
      Histogram& all = tensor.histogram ? *tensor.histogram : tensor.histogram.emplace(Histogram{part.low, part.high});
      std::ranges::transform(all.counts, part.counts, all.counts.begin(), std::plus{});
    };
  };
  run(pass, execution);
}

}  // namespace

Stats stats(const Model& model, const Selection& selection, bool histograms, const Execution& execution) {
  Stats result;
  Pass pass;
  Observer& observer = *execution.observer;
  const std::vector<Expression> all = model.values(select_sound(model, selection, observer), observer);
  result.tensors.reserve(all.size());
  pass.tasks.reserve(all.size());
  for (const Expression& values : all) {
    result.tensors.push_back({&values.origin()});
    pass.tasks.push_back({{values}});
  }
  summarize(pass, result.tensors, execution);
  for (const TensorStats& tensor : result.tensors) result.total.add(tensor.summary);
  if (histograms) count_bins(pass, result.tensors, execution);
  return result;
}

}  // namespace gguf64
