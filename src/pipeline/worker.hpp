#pragma once

#include <array>
#include <span>

#include "pipeline/evaluator.hpp"
#include "pipeline/pass.hpp"

namespace gguf64 {

/// One thread's means of computing chunks on one device.
class Worker {
 public:
  explicit Worker(Backend backend, u64 window_bytes = 0);

  /// Has the pass compute a chunk, and throws unless the result can be trusted.
  Delivery compute(const Pass& pass, const Chunk& chunk);

  /// Throws if a store failed under any values that were given, which may be views of it.
  void require_intact() const;

  Backend& backend() { return backend_; }

  // The chunk's values of one of its task's inputs: see Evaluator.
  Values values(u64 input = 0);
  Pieces pieces(ByteWatcher watch);

  /// Backend memory for a result of the pass's own.
  u8* workspace(u64 bytes) { return workspace_.reserve(bytes); }

  /// The values as `type` on the host, until the next call.
  std::span<const u8> fetch(const Values& values, Type type);

 private:
  Backend backend_;
  std::array<Evaluator, 2> evaluators_;
  Scratch workspace_;
  Scratch converted_;
  Scratch fetched_;
  const Task* task_ = nullptr;
  const Chunk* chunk_ = nullptr;
};

}  // namespace gguf64
