#include "cli/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "text/text.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kGap = 2;

/// A longer cell sticks out, so that one freak name does not widen every row.
constexpr u64 kWidestColumn = 72;

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_{{{}, Style::kBold}} {
  for (const Column& column : columns_) rows_[0].cells.push_back(column.heading);
}

void Table::add(std::vector<std::string> cells, Style style) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(columns_.size());
  rows_.push_back({std::move(cells), style});
}

/// Each includes the gap; 0 hides the column.
std::vector<u64> Table::widths_for(const Terminal& terminal) const {
  std::vector<u64> widths(columns_.size());
  for (const Row& row : rows_) {
    for (u64 i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(width_of(row.cells[i]), kWidestColumn) + kGap);
    }
  }
  const u32 most = std::ranges::max(columns_, {}, &Column::dispensability).dispensability;
  for (u32 level = most; level > 0 && terminal.is_interactive(); --level) {
    if (std::reduce(widths.begin(), widths.end()) - kGap <= terminal.columns()) break;
    for (u64 i = 0; i < widths.size(); ++i) {
      if (columns_[i].dispensability == level) widths[i] = 0;
    }
  }
  return widths;
}

std::string Table::text(const Terminal& terminal) const {
  const std::vector<u64> widths = widths_for(terminal);
  std::string text;
  for (const Row& row : rows_) {
    std::string line;
    for (u64 i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string& cell = row.cells[i];
      const std::string padding(widths[i] - std::min(widths[i], width_of(cell) + kGap), ' ');
      line.append(columns_[i].numeric ? padding + cell : cell + padding).append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += terminal.styled(line, row.style) + '\n';
  }
  return text;
}

std::string figure(long double value) { return std::isnan(value) ? "nan" : fmt::format("{:.4g}", value); }

}  // namespace gguf64::cli
