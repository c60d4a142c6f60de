// What evaluating an expression takes, on average for each of its values.
#pragma once

#include "pipeline/expression.hpp"

namespace gguf64 {

struct Footprint {
  double stored_bytes = 0;   ///< Read from stores.
  double scratch_bytes = 0;  ///< Held beside those.
  double joining_bytes = 0;  ///< Held too for a range, which may be several boxes where a tile is one.
  double gap_bytes = 0;      ///< At most so many more, where unwanted values are read along.
};

/// When its values are wanted as this type.
Footprint footprint_of(const Expression& expression, Type wanted);

}  // namespace gguf64
