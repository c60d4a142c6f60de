// Pictures in block characters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64::cli {

/// A bar over `share` of `width` columns. Any share above 0 shows.
std::string bar(double share, u64 width);

/// The lines of a chart, from the top, with a column for each count. Any count above 0 shows.
std::vector<std::string> column_chart(std::span<const u64> counts, u64 height);

}  // namespace gguf64::cli
