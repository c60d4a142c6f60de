#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "cli/arguments.hpp"
#include "cli/status.hpp"
#include "cli/terminal.hpp"
#include "io/output.hpp"

namespace spdlog {
class logger;
}

namespace gguf64::cli {

/// Everything that the user sees: results on stdout; the log and the progress bar on stderr.
class Console final : public Observer {
 public:
  Console();

  void set_verbosity(Verbosity verbosity);

  /// Stdout's.
  [[nodiscard]] const Terminal& terminal() const { return out_; }

  /// A failure to write does not hide a command's own verdict: it shows in status().
  void print(std::string_view text);
  /// For lines that hold a file's own text: exact in a file or a pipe, and made printable on a terminal.
  void print_lines(std::string_view text);
  /// For a long result that comes in small pieces: it may wait for the next print().
  void print_piece(std::string_view text);
  void print_line(const std::string& text) { print(text + '\n'); }
  [[nodiscard]] Status status() const { return status_; }

  void error(const std::string& message);
  void warn(const std::string& message) override;
  void note(const std::string& message) override;

  void started(const std::string& device, u64 threads, u64 input_bytes) override;
  void added(const std::string& device, u64 threads) override;
  void advanced(u64 input_bytes_done) override;
  void stopped() override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void erase_bar();

  Terminal out_{STDOUT_FILENO};
  Terminal err_{STDERR_FILENO};
  std::shared_ptr<spdlog::logger> problems_;  ///< Shows its level.
  std::shared_ptr<spdlog::logger> notes_;
  Status status_ = Status::kDone;
  std::string unprinted_;

  Clock::time_point start_;
  u64 total_bytes_ = 0;
  u64 done_bytes_ = 0;
  double next_frame_ = 0;
  bool shows_progress_ = false;
  bool bar_is_up_ = false;
};

}  // namespace gguf64::cli
