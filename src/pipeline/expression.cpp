#include "pipeline/expression.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/read_plan.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

using Form = Expression::Stored::Form;

u64 resolved(std::optional<i64> bound, u64 otherwise, u64 extent) {
  if (!bound) return otherwise;
  const i64 size = narrow<i64>(extent);
  return narrow<u64>(std::clamp<i64>(*bound < 0 ? *bound + size : *bound, 0, size));
}

Shape without_last_axis(Shape shape) {
  if (!shape.empty()) shape.pop_back();
  return shape;
}

}  // namespace

struct Expression::Body {
  Node node;
  const Tensor* origin;
  u64 count;
  Shape shape;
  Type type;
};

Expression::Expression(Node node, const Tensor& origin, Shape shape, Type type)
    : body_(std::make_shared<const Body>(
          Body{std::move(node), &origin, count_of(shape).value_or(0), std::move(shape), type})) {}

const Expression::Node& Expression::node() const { return body_->node; }
const Tensor& Expression::origin() const { return *body_->origin; }
const Shape& Expression::shape() const { return body_->shape; }
u64 Expression::count() const { return body_->count; }
Type Expression::type() const { return body_->type; }

Expression Expression::stored(const Tensor& tensor) {
  return {Stored{&tensor, Form::kValues}, tensor, tensor.shape, tensor.type()};
}

Expression Expression::file_bytes(const Tensor& tensor) {
  return {Stored{&tensor, Form::kFileBytes}, tensor, {tensor.bytes.value_or(0)}, Type::I8};
}

Expression Expression::joined(std::vector<Expression> parts) {
  const Expression first = parts.at(0);
  Shape shape = without_last_axis(first.shape());
  u64 last_extent = 0;
  for (const Expression& part : parts) {
    if (part.shape().empty() || without_last_axis(part.shape()) != shape || !has_f32_values(part.type())) {
      throw UsageError(fmt::format("{} cannot be joined to '{}'", part.origin().label(), first.origin().name));
    }
    last_extent += part.shape().back();
  }
  shape.push_back(last_extent);
  return {Joined{std::move(parts)}, first.origin(), shape, Type::F32};
}

Expression Expression::reshaped(const Shape& shape) const {
  if (shape == body_->shape) return *this;
  if (count_of(shape) != count()) throw UsageError(origin().label() + " cannot take the shape " + shape_text(shape));
  return {node(), origin(), shape, type()};
}

/// This as a Strided with an axis for each of its own, so that slices and permutations fold into one node.
Expression::Strided Expression::with_own_axes(u64 least_axes, std::string_view asker) const {
  if (least_axes > shape().size()) {
    throw UsageError(fmt::format("{} has the shape {}, but the {} names {} axes", origin().label(), shape_text(shape()),
                                 asker, least_axes),
                     remedies::kSelectOthers);
  }
  const auto* strided = std::get_if<Strided>(&node());
  if (strided != nullptr && strided->layout.extents() == shape()) return *strided;
  return {*this, Layout::dense(shape())};
}

Expression Expression::from_strided(Strided strided) const {
  if (strided.layout == Layout::dense(strided.input.shape())) return strided.input;
  Shape extents = strided.layout.extents();
  return {std::move(strided), origin(), std::move(extents), type()};
}

Expression Expression::sliced(const Slice& slice) const {
  if (slice.empty()) return *this;
  Strided strided = with_own_axes(slice.size(), "slice");
  for (u64 a = 0; a < slice.size(); ++a) {
    Axis& axis = strided.layout.axes[a];
    const u64 start = resolved(slice[a].start, 0, axis.extent);
    const u64 stop = resolved(slice[a].stop, axis.extent, axis.extent);
    axis.extent = std::max(start, stop) - start;
    if (axis.extent != 0) strided.layout.offset += start * axis.stride;
  }
  return from_strided(std::move(strided));
}

Expression Expression::permuted(const Permutation& order) const {
  if (order.empty()) return *this;
  Strided strided = with_own_axes(order.size(), "permutation");
  const std::vector<Axis> before = strided.layout.axes;
  for (u64 a = 0; a < order.size(); ++a) strided.layout.axes[a] = before.at(order[a]);
  return from_strided(std::move(strided));
}

Expression Expression::times(Expression factors) const {
  const u64 block = info(type()).block_values;
  if (count() > 0 && (factors.count() == 0 || count() / block % factors.count() != 0)) {
    throw Error(origin().label() + " has several scales in one block");
  }
  return {Scaled{*this, std::move(factors)}, origin(), shape(), Type::F32};
}

Expression Expression::plus(float addend) const { return {Shifted{*this, addend}, origin(), shape(), Type::F32}; }

std::optional<Expression> Expression::as_bytes() const {
  const auto* strided = std::get_if<Strided>(&node());
  const auto* stored = std::get_if<Stored>(strided != nullptr ? &strided->input.node() : &node());
  if (stored == nullptr || stored->form != Form::kValues) return std::nullopt;
  const Tensor& tensor = *stored->tensor;
  Expression all(Stored{&tensor, Form::kLittleEndianBytes}, tensor, {tensor.bytes.value_or(0)}, Type::I8);
  if (strided == nullptr) return all;

  const std::optional<Layout> bytes = bytes_taken_by(strided->layout, tensor.type(), row_length_of(tensor.shape));
  if (!bytes || row_length_of(shape()) != row_length_of(strided->layout.extents())) return std::nullopt;
  return all.from_strided({all, *bytes});
}

Layout Expression::layout() const {
  const auto* strided = std::get_if<Strided>(&node());
  return strided != nullptr ? strided->layout : Layout::dense(shape());
}

bool Expression::is_strided() const { return std::holds_alternative<Strided>(node()); }

std::vector<Expression> Expression::operands() const {
  if (const auto* strided = std::get_if<Strided>(&node())) return {strided->input};
  if (const auto* joined = std::get_if<Joined>(&node())) return joined->parts;
  if (const auto* scaled = std::get_if<Scaled>(&node())) return {scaled->input, scaled->factors};
  if (const auto* shifted = std::get_if<Shifted>(&node())) return {shifted->input};
  return {};
}

}  // namespace gguf64
