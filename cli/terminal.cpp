#include "cli/terminal.hpp"

#include <fmt/color.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/environment.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kColumnsOfAFile = 120;

fmt::text_style look_of(Style style) {
  switch (style) {
    case Style::kBold: return fmt::emphasis::bold;
    case Style::kDim: return fmt::emphasis::faint;
    case Style::kGood: return fg(fmt::terminal_color::green);
    case Style::kWarning: return fg(fmt::terminal_color::yellow);
    case Style::kBad: return fg(fmt::terminal_color::red);
    case Style::kPlot: return fg(fmt::terminal_color::cyan);
    case Style::kPlain: break;
  }
  return {};
}

}  // namespace

Terminal::Terminal(int descriptor)
    : descriptor_(descriptor),
      interactive_(isatty(descriptor) == 1),
      capable_(interactive_ && environment("TERM") != "dumb"),
      coloured_(capable_ && environment("NO_COLOR").empty()) {}

u64 Terminal::columns() const {
  winsize size{};
  if (!interactive_) return kColumnsOfAFile;
  return ioctl(descriptor_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string Terminal::styled(std::string_view text, Style style) const {
  return coloured_ ? fmt::format(look_of(style), "{}", text) : std::string(text);
}

}  // namespace gguf64::cli
