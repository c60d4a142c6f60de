#include "pipeline/worker.hpp"

namespace gguf64 {

Worker::Worker(Backend backend, u64 window_bytes)
    : backend_(std::move(backend)),
      evaluators_{Evaluator(backend_, window_bytes), Evaluator(backend_, window_bytes)},
      workspace_(backend_.memory()),
      converted_(backend_.memory()),
      fetched_(backend_.staging_memory()) {}

Delivery Worker::compute(const Pass& pass, const Chunk& chunk) {
  task_ = &pass.tasks[chunk.task];
  chunk_ = &chunk;
  Delivery delivery = pass.compute(*this, chunk);
  backend_.wait();
  require_intact();
  return delivery;
}

void Worker::require_intact() const {
  for (const Evaluator& evaluator : evaluators_) evaluator.require_intact();
}

Values Worker::values(u64 input) {
  return evaluators_.at(input).values(task_->inputs.at(input), chunk_->region, task_->wanted);
}

Pieces Worker::pieces(ByteWatcher watch) {
  return evaluators_[0].pieces(task_->inputs[0], chunk_->region, std::move(watch));
}

std::span<const u8> Worker::fetch(const Values& values, Type type) {
  if (values.count == 0) return {};
  const u64 bytes = bytes_of(type, values.count);
  const void* result = values.data;
  if (!values.stored_as(type)) {
    u8* converted = converted_.reserve(bytes);
    backend_.convert(values, type, converted);
    result = converted;
  }
  if (!backend_.is_host()) {
    u8* fetched = fetched_.reserve(bytes);
    backend_.transfer(fetched, result, bytes);
    result = fetched;
  }
  backend_.wait();
  return {offset_by(result, 0), bytes};
}

}  // namespace gguf64
