#pragma once

#include <string>
#include <string_view>

#include "text/unicode.hpp"

namespace gguf64::cli {

enum class Style : u8 { kPlain, kBold, kDim, kGood, kWarning, kBad, kPlot };

/// What one of the standard streams can show.
class Terminal {
 public:
  explicit Terminal(int descriptor);

  [[nodiscard]] bool is_interactive() const { return interactive_; }
  /// Whether it takes escape sequences.
  [[nodiscard]] bool is_capable() const { return capable_; }
  [[nodiscard]] bool is_coloured() const { return coloured_; }
  [[nodiscard]] u64 columns() const;
  [[nodiscard]] std::string styled(std::string_view text, Style style) const;

 private:
  int descriptor_;
  bool interactive_;
  bool capable_;
  bool coloured_;
};

}  // namespace gguf64::cli
