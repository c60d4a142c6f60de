#include "pipeline/footprint.hpp"

#include <algorithm>

#include "pipeline/evaluator.hpp"

namespace gguf64 {
namespace {

constexpr double kFloatBytes = sizeof(float);

double stored_bytes_per_value(const Expression::Stored& stored) {
  if (stored.form != Expression::Stored::Form::kValues) return 1;
  const Bands bands = stored.tensor->bands();
  return static_cast<double>(bands.bytes()) / static_cast<double>(bands.values());
}

/// Of a node that is not a leaf, without its operands.
Footprint own_footprint(const Expression& expression, Type wanted, double stored_bytes) {
  const Expression::Node& node = expression.node();
  if (const auto* scaled = std::get_if<Expression::Scaled>(&node)) {
    const bool may_be_widened = scaled->factors.count() > 1 || is_float(scaled->input.type());
    // Each factor may make a piece, in a list that grows by doubling. That shows where rows are very short.
    constexpr double kFactorBytes = kFloatBytes + 2 * sizeof(Values);
    const double values = static_cast<double>(std::max<u64>(expression.count(), 1));
    const double factors_each = static_cast<double>(scaled->factors.count()) / values;
    return {.scratch_bytes = (may_be_widened ? kFloatBytes : 0) + factors_each * kFactorBytes};
  }
  const auto* strided = std::get_if<Expression::Strided>(&node);
  if (strided == nullptr) return {.scratch_bytes = kFloatBytes};
  if (strided->layout.merged().axes == std::vector<Axis>{{expression.count(), 1}}) return {};

  const Type type = expression.type();
  const double moved_bytes = info(moved_type(type, wanted)).block_bytes;
  const bool moves_as_stored =
      moved_type(type, wanted) == type && std::holds_alternative<Expression::Stored>(strided->input.node());
  const double decoded_bytes = moves_as_stored ? 0 : kFloatBytes;
  // As many values again may be read and decoded, and the wanted ones are picked before they are narrowed.
  return {.scratch_bytes = moved_bytes + decoded_bytes,
          .joining_bytes = moved_bytes,
          .gap_bytes = stored_bytes + 2 * decoded_bytes};
}

}  // namespace

Footprint footprint_of(const Expression& expression, Type wanted) {
  if (const auto* stored = std::get_if<Expression::Stored>(&expression.node()))
    return {stored_bytes_per_value(*stored)};
  const Footprint below = footprint_of(expression.operands().front(), wanted);
  const Footprint own = own_footprint(expression, wanted, below.stored_bytes);
  return {below.stored_bytes, below.scratch_bytes + own.scratch_bytes, below.joining_bytes + own.joining_bytes,
          below.gap_bytes + own.gap_bytes};
}

}  // namespace gguf64
