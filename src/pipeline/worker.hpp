#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "pipeline/loader.hpp"
#include "pipeline/plan.hpp"

namespace gguf64 {

/// Lets chunks through one at a time, in sequence.
class Turnstile {
 public:
  /// Thrown by enter() once the run has failed elsewhere.
  struct Closed : std::exception {};

  void enter(u64 sequence);
  void leave();
  void close();

 private:
  std::mutex mutex_;
  std::map<u64, std::condition_variable*> waiting_;  ///< Each waits on its own, so that a hand-over wakes one thread.
  u64 next_ = 0;
  bool closed_ = false;
};

/// One thread's means of working on a chunk.
class Worker {
 public:
  using Task = std::function<void(Worker&, const Chunk&)>;

  Worker(Backend backend, u64 window_bytes, std::span<Turnstile> turnstiles);

  void perform(const Task& task, const Job& job, const Chunk& chunk);

  Backend& backend() { return backend_; }

  /// The chunk's values, of its job's view and of its other view.
  Values load() { return loader_.load(*job_->view, chunk_.first, chunk_.count); }
  Values load_other() { return other_loader_.load(*job_->other, chunk_.first, chunk_.count); }
  [[nodiscard]] std::span<const u8> stored_bytes() const { return loader_.stored_bytes(); }

  /// Backend memory for a result of the task's own.
  u8* workspace(u64 bytes) { return workspace_.reserve(bytes); }

  /// A copy of values on the host, in the workspace.
  Values upload(const Values& values);

  /// The values as `type` on the host, until the next call.
  std::span<const u8> fetch(const Values& values, Type type);

  /// Runs `step` after that of every earlier chunk. A task takes its turns in rising order, and may skip any.
  void in_turn(u32 turn, const std::function<void()>& step);

 private:
  void require_intact() const;
  void skip_to(u64 turn);

  Backend backend_;
  Loader loader_;
  Loader other_loader_;
  Scratch workspace_;
  Scratch converted_;
  Scratch fetched_;
  std::span<Turnstile> turnstiles_;
  const Job* job_ = nullptr;
  Chunk chunk_;
  u64 turns_taken_ = 0;
};

}  // namespace gguf64
