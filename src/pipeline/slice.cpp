#include "pipeline/slice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/text.hpp"

namespace gguf64 {
namespace {

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

Slice parse_slice(std::string_view text) {
  const auto refuse = [&](std::string_view range) {
    return UsageError(fmt::format("'{}' is not a range; write START:STOP for each axis, as in :,0:10", range));
  };
  Slice slice;
  for (const std::string_view range : split(text, ',')) {
    const auto bound = [&](std::string_view digits) {
      digits = without_spaces(digits);
      if (!digits.empty() && !parse_signed(digits)) throw refuse(range);
      return parse_signed(digits);
    };
    const auto bounds = split(range, ':');
    if (bounds.size() != 2) throw refuse(range);
    slice.push_back({bound(bounds[0]), bound(bounds[1])});
  }
  return slice;
}

Permutation parse_permutation(std::string_view text) {
  Permutation order;
  for (const std::string_view axis : split(text, ','))
    order.push_back(parse_unsigned(without_spaces(axis)).value_or(kMaxSize));
  Permutation sorted = order;
  std::ranges::sort(sorted);
  for (u64 axis = 0; axis < sorted.size(); ++axis) {
    if (sorted[axis] != axis) throw UsageError("list each axis once, counting from 0, as in 1,0,2");
  }
  return order;
}

}  // namespace gguf64
