// The order of argsort, as unsigned keys that sort ascending.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>

#include "kernels/base/portable.hpp"
#include "kernels/formats/types.hpp"

namespace gguf64 {

/// −0 equals +0, every NaN is greater than +∞, and ties keep their index order in both directions.
struct Order {
  bool descending = false;
  bool by_magnitude = false;
};

template <class Value>
using SortKey = std::conditional_t<sizeof(Value) == 8, u64, u32>;

template <class Value>
GGUF64_FN SortKey<Value> sort_key(Value value, Order order) {
  using Key = SortKey<Value>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  const auto bits = std::bit_cast<Key>(value);
  Key key = 0;
  if constexpr (std::floating_point<Value>) {
    constexpr auto kNan = std::bit_cast<Key>(std::numeric_limits<Value>::infinity()) + 1;
    const Key magnitude = (bits & ~kSign) < kNan ? bits & ~kSign : kNan;
    const Key negative = (bits & (order.by_magnitude ? 0 : kSign));
    key = negative != 0 && magnitude != kNan ? kSign - magnitude : kSign + magnitude;
  } else {
    const Key magnitude = value < 0 ? Key{0} - bits : bits;
    key = order.by_magnitude ? magnitude : bits ^ kSign;
  }
  return key ^ (order.descending ? ~Key{0} : 0);
}

/// Calls `visitor` with a zero of the C++ type of F32, F64, I32 or I64, the types that are sorted directly.
template <class Visitor>
void visit_sortable(Type type, Visitor visitor) {
  switch (type) {
    case Type::F32: return visitor(float{});
    case Type::F64: return visitor(double{});
    case Type::I32: return visitor(i32{});
    default: return visitor(i64{});
  }
}

}  // namespace gguf64
