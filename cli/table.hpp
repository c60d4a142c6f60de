#pragma once

#include <string>
#include <vector>

#include "cli/terminal.hpp"

namespace gguf64::cli {

/// Aligned columns under a heading.
class Table {
 public:
  struct Column {
    std::string heading;
    bool numeric = false;
    /// A terminal that is too narrow loses the columns with the highest of these first; 0 always shows.
    u32 dispensability = 0;
  };

  struct Row {
    std::vector<std::string> cells;
    Style style = Style::kPlain;
  };

  explicit Table(std::vector<Column> columns);

  /// Escapes control characters. Missing cells are blank.
  void add(std::vector<std::string> cells, Style style = Style::kPlain);

  [[nodiscard]] std::string text(const Terminal& terminal) const;

 private:
  [[nodiscard]] std::vector<u64> widths_for(const Terminal& terminal) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

/// Four significant digits.
std::string figure(long double value);

}  // namespace gguf64::cli
