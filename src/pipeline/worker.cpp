#include "pipeline/worker.hpp"

namespace gguf64 {

void Turnstile::enter(u64 sequence) {
  std::unique_lock lock(mutex_);
  std::condition_variable own;
  waiting_[sequence] = &own;
  own.wait(lock, [&] { return next_ == sequence || closed_; });
  waiting_.erase(sequence);
  if (closed_) throw Closed();
}

void Turnstile::leave() {
  const std::scoped_lock lock(mutex_);
  if (const auto waiter = waiting_.find(++next_); waiter != waiting_.end()) waiter->second->notify_one();
}

void Turnstile::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (const auto& [sequence, waiter] : waiting_) waiter->notify_one();
}

Worker::Worker(Backend backend, u64 window_bytes, std::span<Turnstile> turnstiles)
    : backend_(std::move(backend)),
      loader_(backend_, window_bytes),
      other_loader_(backend_, window_bytes),
      workspace_(backend_.memory()),
      converted_(backend_.memory()),
      fetched_(backend_.staging_memory()),
      turnstiles_(turnstiles) {}

void Worker::perform(const Task& task, const Job& job, const Chunk& chunk) {
  job_ = &job;
  chunk_ = chunk;
  turns_taken_ = 0;
  task(*this, chunk);
  backend_.wait();
  require_intact();
  skip_to(turnstiles_.size());
}

void Worker::require_intact() const {
  loader_.require_intact();
  other_loader_.require_intact();
}

Values Worker::upload(const Values& values) {
  u8* copy = workspace(values.bytes());
  backend_.transfer(copy, values.data, values.bytes());
  backend_.wait();
  return {values.type, copy, values.count};
}

std::span<const u8> Worker::fetch(const Values& values, Type type) {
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
  require_intact();
  return {offset_by(result, 0), bytes};
}

void Worker::skip_to(u64 turn) {
  for (; turns_taken_ < turn; ++turns_taken_) {
    turnstiles_[turns_taken_].enter(chunk_.sequence);
    turnstiles_[turns_taken_].leave();
  }
}

void Worker::in_turn(u32 turn, const std::function<void()>& step) {
  require_intact();
  skip_to(turn);
  turnstiles_[turn].enter(chunk_.sequence);
  step();
  turnstiles_[turn].leave();
  ++turns_taken_;
}

}  // namespace gguf64
