#include "inspect/stats.hpp"

#include "pipeline/scheduler.hpp"

namespace gguf64 {

Stats stats(const Model& model, const Selection& selection, bool histograms, const Execution& execution) {
  Stats result;
  std::vector<View> views;
  for (const Tensor* tensor : without_companions(select_for_values(model, selection, *execution.observer))) {
    result.tensors.push_back({tensor});
    views.push_back(View::of_values(*tensor));
  }
  Workload workload;
  for (const View& view : views) workload.jobs.push_back({&view, Work::kSummarize});

  std::mutex mutex;
  run(workload, execution, [&](Worker& worker, const Chunk& chunk) {
    const Summary part = worker.backend().summarize(worker.load());
    const std::scoped_lock lock(mutex);
    result.tensors[chunk.job].summary.add(part);
  });
  for (const TensorStats& tensor : result.tensors) result.total.add(tensor.summary);
  if (!histograms) return result;

  for (Job& job : workload.jobs) job.work = Work::kCountBins;
  run(workload, execution, [&](Worker& worker, const Chunk& chunk) {
    TensorStats& tensor = result.tensors[chunk.job];
    if (tensor.summary.finite() == 0) return;
    Histogram part{static_cast<double>(tensor.summary.min), static_cast<double>(tensor.summary.max)};
    worker.backend().count_bins(worker.load(), part);
    const std::scoped_lock lock(mutex);
    if (tensor.histogram)
      std::ranges::transform(part.counts, tensor.histogram->counts, part.counts.begin(), std::plus{});
    tensor.histogram = part;
  });
  return result;
}

}  // namespace gguf64
