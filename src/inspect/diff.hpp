#pragma once

#include "gguf/selection.hpp"
#include "kernels/values.hpp"
#include "pipeline/execution.hpp"

namespace gguf64 {

struct DiffOptions {
  std::optional<double>
      tolerance{};  ///< The largest relative error that still counts as the same, but not of integers.
  bool tensors_only = false;
};

struct KeyDiff {
  std::string key;
  std::optional<Value> a;
  std::optional<Value> b;
};

struct TensorDiff {
  enum class Status : u8 { kEqual, kDiffers, kShape, kOnlyA, kOnlyB };
  const Tensor* a;
  const Tensor* b;
  Status status;
  Difference difference{};
  bool tolerated = false;

  [[nodiscard]] const std::string& name() const { return (a != nullptr ? a : b)->name; }
};

/// It refers to both models, which must outlive it.
struct Diff {
  std::vector<KeyDiff> keys;
  std::vector<TensorDiff> tensors;

  /// Whether all that differs is tolerated, or only describes storage.
  [[nodiscard]] bool same() const;
};

/// Compares tensors by name and by value, across types. Parts are dealt by A's tensors; part 1 answers for the keys,
/// and for the tensors that only B has.
Diff diff(const Model& a, const Model& b, const Selection& selection = {}, const DiffOptions& options = {},
          const Execution& execution = {});

}  // namespace gguf64
