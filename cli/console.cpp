#include "cli/console.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <algorithm>
#include <cmath>

#include "cli/plots.hpp"

namespace gguf64::cli {
namespace {

constexpr double kSecondsBeforeBar = 0.3;
constexpr double kSecondsPerFrame = 0.1;
constexpr u64 kWidestBar = 40;
constexpr u64 kMostUnprinted = 256 * kKiB;

std::string rate_text(u64 bytes, double seconds) {
  return fmt::format("{:.2f} GB/s", static_cast<double>(bytes) / seconds / 1e9);
}

std::string progress_line(u64 done, u64 total, double seconds, const Terminal& terminal) {
  const double share = static_cast<double>(done) / static_cast<double>(total);
  const double left = std::ceil(seconds / share - seconds);
  const std::string figures =
      fmt::format("{:3.0f}% of {}  {:>10}  {:.0f}:{:02.0f} left", std::floor(100 * share), size_text(total),
                  rate_text(done, seconds), std::floor(left / 60), std::fmod(left, 60));
  // A line that wrapped could not be erased.
  const u64 room = terminal.columns() - 1;
  if (room < figures.size() + 8) return figures.substr(0, room);
  const u64 width = std::min(kWidestBar, room - figures.size() - 3);
  const std::string filled = bar(share, width);
  return fmt::format("▕{}{:{}}▏ {}", terminal.styled(filled, Style::kPlot), "", width - width_of(filled), figures);
}

std::shared_ptr<spdlog::logger> stderr_log(const Terminal& terminal, const std::string& pattern) {
  const auto colours = terminal.is_coloured() ? spdlog::color_mode::always : spdlog::color_mode::never;
  auto sink = std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>(colours);
  sink->set_pattern(pattern);
  return std::make_shared<spdlog::logger>("gguf64", std::move(sink));
}

}  // namespace

Console::Console() : problems_(stderr_log(err_, "%n: %^%l:%$ %v")), notes_(stderr_log(err_, "%n: %v")) {}

void Console::set_verbosity(Verbosity verbosity) {
  constexpr std::array kLevels{spdlog::level::err, spdlog::level::info, spdlog::level::debug};
  for (const auto& log : {problems_, notes_}) log->set_level(kLevels.at(static_cast<u8>(verbosity)));
  shows_progress_ = err_.is_capable() && verbosity != Verbosity::kQuiet;
}

void Console::print(std::string_view text) {
  const std::string earlier = std::exchange(unprinted_, {});
  if (status_ != Status::kDone) return;
  try {
    OutputFile out("-", {});
    out.write(0, earlier);
    out.write(0, text);
  } catch (const ClosedPipeError&) {
    status_ = Status::kNoVerdict;  // A reader such as head has all that it wants.
  } catch (const Error& failure) {
    status_ = Status::kNoVerdict;
    error(failure.what());
  }
}

void Console::print_lines(std::string_view text) {
  if (!out_.is_interactive()) {
    print(text);
    return;
  }
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  print(fmt::to_string(fmt::join(lines, "\n")));
}

void Console::print_piece(std::string_view text) {
  if (unprinted_.size() + text.size() < kMostUnprinted) {
    unprinted_ += text;
  } else {
    print(text);
  }
}

void Console::error(const std::string& message) {
  erase_bar();
  problems_->error(printable(message));
}

void Console::warn(const std::string& message) {
  erase_bar();
  problems_->warn(printable(message));
}

void Console::note(const std::string& message) {
  erase_bar();
  notes_->info(printable(message));
}

void Console::started(const std::string& device, u64 threads, u64 input_bytes) {
  notes_->debug("device: {}, {}", device, counted(threads, "thread"));
  start_ = Clock::now();
  total_bytes_ = input_bytes;
  done_bytes_ = 0;
  next_frame_ = kSecondsBeforeBar;
}

void Console::added(const std::string& device, u64 threads) {
  erase_bar();
  notes_->debug("device: {} joins after {:.3f} s, for {}", device, seconds(), counted(threads, "thread"));
}

void Console::advanced(u64 input_bytes_done) {
  done_bytes_ = std::min(input_bytes_done, total_bytes_);
  if (!shows_progress_ || done_bytes_ == 0 || seconds() < next_frame_) return;
  next_frame_ = seconds() + kSecondsPerFrame;
  // The cursor waits at the start of the line, so that a shell's prompt overwrites what a signal leaves.
  std::fputs((progress_line(done_bytes_, total_bytes_, seconds(), err_) + "\x1b[K\r").c_str(), stderr);
  bar_is_up_ = true;
}

void Console::stopped() {
  erase_bar();
  notes_->debug("read {} in {:.3f} s: {}", size_text(done_bytes_), seconds(), rate_text(done_bytes_, seconds()));
}

void Console::erase_bar() {
  if (std::exchange(bar_is_up_, false)) std::fputs("\x1b[K", stderr);
}

}  // namespace gguf64::cli
