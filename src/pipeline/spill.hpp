#pragma once

#include <memory>

#include "io/scratch_file.hpp"
#include "pipeline/execution.hpp"
#include "pipeline/pass.hpp"

namespace gguf64 {

/// A permutation's result in a temporary file. Tiles write it in any order, for a pass that must read it in ranges.
class Spill {
 public:
  /// Evaluates the task's input. Null, after a warning, if there is no room for the file.
  static std::unique_ptr<Spill> of(const Task& task, const Execution& execution);

  [[nodiscard]] Expression values() const { return Expression::stored(tensor_); }

 private:
  Spill(const Expression& input, Type type);
  void fill(const Expression& input, const Execution& execution);

  Tensor tensor_;
  ScratchFile file_;
  std::unique_ptr<Store> store_;
};

}  // namespace gguf64
