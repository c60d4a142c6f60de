#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// Lets chunks through one at a time, in sequence.
class Turnstile {
 public:
  /// Thrown by enter() once the pass has failed elsewhere.
  struct Closed : std::exception {};

  void enter(u64 sequence) {
    std::unique_lock lock(mutex_);
    std::condition_variable own;
    waiting_[sequence] = &own;
    own.wait(lock, [&] { return next_ == sequence || closed_; });
    waiting_.erase(sequence);
    if (closed_) throw Closed();
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    if (const auto waiter = waiting_.find(++next_); waiter != waiting_.end()) waiter->second->notify_one();
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (const auto& [sequence, waiter] : waiting_) waiter->notify_one();
  }

 private:
  std::mutex mutex_;
  std::map<u64, std::condition_variable*> waiting_;  ///< Each waits on its own, so that a hand-over wakes one thread.
  u64 next_ = 0;
  bool closed_ = false;
};

}  // namespace gguf64
