#pragma once

#include "gguf/selection.hpp"
#include "kernels/values.hpp"
#include "pipeline/execution.hpp"

namespace gguf64 {

struct TensorStats {
  const Tensor* tensor;
  Summary summary{};
  std::optional<Histogram> histogram{};  ///< From the minimum to the maximum.
};

struct Stats {
  std::vector<TensorStats> tensors;
  Summary total;
};

/// Histograms take a second pass.
Stats stats(const Model& model, const Selection& selection = {}, bool histograms = false,
            const Execution& execution = {});

}  // namespace gguf64
