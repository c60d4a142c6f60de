#pragma once

#include <functional>
#include <span>

#include "kernels/backend.hpp"
#include "pipeline/expression.hpp"
#include "pipeline/read_plan.hpp"

namespace gguf64 {

/// Values in a backend's memory, one piece after the other.
using Pieces = std::vector<Values>;

/// Sees each stretch of a tensor's stored bytes that is read, with its offset in the tensor.
using ByteWatcher = std::function<void(u64 offset, std::span<const u8> bytes)>;

/// The evaluator's leaves: brings runs of a stored tensor into a backend's memory.
class Loader {
 public:
  Loader(Backend& backend, u64 window_bytes);

  static Grain grain_of(const Expression::Stored& stored);

  /// The runs' values in their stored type, until the next call.
  Pieces load(const Expression::Stored& stored, const Layout& runs, const ByteWatcher& watch);

  void require_intact() const { reader_.require_intact(); }

 private:
  class Collector;

  Values load_flat(const Expression::Stored& stored, const Layout& runs, const ByteWatcher& watch);
  Pieces load_banded(const Tensor& tensor, const Layout& runs, const ByteWatcher& watch);
  const u8* view_in_place(const Tensor& tensor, u64 offset, u64 size, const ByteWatcher& watch);
  std::span<u8> staging(u64 size);
  const u8* upload(std::span<const u8> bytes);

  Backend& backend_;
  Reader reader_;
  Scratch staging_;
  Scratch uploaded_;
};

}  // namespace gguf64
