#include "pipeline/footprint.hpp"

#include "pipeline/evaluator.hpp"

namespace gguf64 {
namespace {

constexpr double kFloatBytes = sizeof(float);

double stored_bytes_per_value(const Expression::Stored& stored) {
  if (stored.form != Expression::Stored::Form::kValues) return 1;
  const Bands bands = stored.tensor->bands();
  return static_cast<double>(bands.bytes()) / static_cast<double>(bands.values());
}

double scratch_bytes_of(const Expression& expression, Type wanted) {
  const Expression::Node& node = expression.node();
  if (const auto* scaled = std::get_if<Expression::Scaled>(&node)) return scaled->factors.count() > 1 ? kFloatBytes : 0;
  const auto* strided = std::get_if<Expression::Strided>(&node);
  if (strided == nullptr) return kFloatBytes;
  if (strided->layout.merged().axes == std::vector<Axis>{{expression.count(), 1}}) return 0;
  // Values are decoded if they must be, picked, and laid beside those of other boxes.
  const Type type = expression.type();
  const double moved = info(moved_type(type, wanted)).block_bytes;
  const bool decoded = is_block(type) || !std::holds_alternative<Expression::Stored>(strided->input.node());
  return (decoded ? kFloatBytes : 0) + 2 * moved;
}

}  // namespace

Footprint footprint_of(const Expression& expression, Type wanted) {
  if (const auto* stored = std::get_if<Expression::Stored>(&expression.node()))
    return {stored_bytes_per_value(*stored)};
  Footprint footprint = footprint_of(expression.operands().front(), wanted);
  footprint.scratch_bytes += scratch_bytes_of(expression, wanted);
  return footprint;
}

void add_stores_of(const Expression& expression, std::set<const Store*>& stores) {
  if (const auto* stored = std::get_if<Expression::Stored>(&expression.node())) stores.insert(stored->tensor->file);
  for (const Expression& operand : expression.operands()) add_stores_of(operand, stores);
}

}  // namespace gguf64
