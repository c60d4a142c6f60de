#include "pipeline/evaluator.hpp"

#include <algorithm>
#include <bit>

namespace gguf64 {
namespace {

/// Even a tiny region may read this much at once, so that a few scattered values do not take a read each.
constexpr u64 kLeastReadValues = 16 * kLargestBlock;

Grain grain_of(const Expression& expression) {
  const Expression::Node& node = expression.node();
  if (const auto* stored = std::get_if<Expression::Stored>(&node)) return Loader::grain_of(*stored);
  if (const auto* scaled = std::get_if<Expression::Scaled>(&node)) return grain_of(scaled->input);
  if (const auto* shifted = std::get_if<Expression::Shifted>(&node)) return grain_of(shifted->input);
  return {};
}

bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }

u64 total_count(const Pieces& pieces) {
  u64 count = 0;
  for (const Values& piece : pieces) count += piece.count;
  return count;
}

}  // namespace

Type moved_type(Type type, Type wanted) {
  if (!has_f32_values(type) || (type == wanted && !is_block(type))) return type;
  return is_float(wanted) ? wanted : Type::F32;
}

bool is_read_with_gaps(const Expression& expression, const Layout& region) {
  if (const auto* strided = std::get_if<Expression::Strided>(&expression.node())) {
    if (const auto box = composed(strided->layout, region)) return is_read_with_gaps(strided->input, *box);
  }
  return plan_reads(region, grain_of(expression), kMaxSize).reads[0].runs.count() > region.count();
}

struct Evaluator::HostSide {
  Backend backend = Backend::cpu();
  Evaluator evaluator{backend, 0};
};

Evaluator::Evaluator(Backend& backend, u64 window_bytes) : backend_(backend), loader_(backend, window_bytes) {}

Values Evaluator::values(const Expression& expression, const Layout& region, Type wanted) {
  if (region.count() == 0) return {expression.type()};
  watch_ = {};
  const Context top{moved_type(expression.type(), wanted), 0};
  return in_one_piece(evaluate(expression, region, top), top);
}

Pieces Evaluator::pieces(const Expression& expression, const Layout& region, ByteWatcher watch) {
  if (region.count() == 0) return {};
  watch_ = std::move(watch);
  return evaluate(expression, region, {moved_type(expression.type(), Type::F32), 0});
}

void Evaluator::require_intact() const { loader_.require_intact(); }

Pieces Evaluator::evaluate(const Expression& expression, const Layout& region, Context context) {
  if (const auto* strided = std::get_if<Expression::Strided>(&expression.node())) {
    if (const auto box = composed(strided->layout, region)) return evaluate(strided->input, *box, context);
  }
  const Grain grain = grain_of(expression);
  if (is_whole_range(region, grain)) return read(expression, region, context);
  // Twice the region leaves room for the blocks at its edges and for small gaps, and still bounds the memory.
  const ReadPlan plan = plan_reads(region, grain, std::max(2 * region.count(), kLeastReadValues));
  if (plan.is_direct()) return read(expression, plan.reads[0].runs, context);
  return {arrange(expression, plan, context)};
}

Values Evaluator::arrange(const Expression& expression, const ReadPlan& plan, Context context) {
  const Type type = context.wanted;
  u64 count = 0;
  for (const Read& part : plan.reads) count += part.picks.count();
  u8* const arranged = level(context).arranged.reserve(bytes_of(type, count));
  const bool may_narrow = is_float(type) && type != expression.type();
  u8* out = arranged;
  for (const Read& part : plan.reads) {
    // Values that are read but not picked must not be narrowed, since they may not fit.
    const bool picks_all = part.picks.count() == part.runs.count();
    const Context reading = may_narrow && !picks_all ? context.as_f32() : context;
    backend_.copy(in_one_piece(read(expression, part.runs, reading), reading), part.picks, type, out);
    out += bytes_of(type, part.picks.count());
  }
  if (!plan.permutation) return {type, arranged, count};
  u8* permuted = level(context).permuted.reserve(bytes_of(type, count));
  backend_.copy({type, arranged, count}, *plan.permutation, type, permuted);
  return {type, permuted, count};
}

Pieces Evaluator::read(const Expression& expression, const Layout& runs, Context context) {
  return std::visit([&](const auto& node) { return read(node, runs, context); }, expression.node());
}

Pieces Evaluator::read(const Expression::Stored& stored, const Layout& runs, Context /*context*/) {
  return loader_.load(stored, runs, watch_);
}

Pieces Evaluator::read(const Expression::Strided& strided, const Layout& runs, Context context) {
  std::vector<Layout> boxes;
  for_each_run(runs, [&](u64 first) { boxes.append_range(strided.layout.boxes(first, runs.axes[0].extent)); });
  if (boxes.size() == 1) return evaluate(strided.input, boxes[0], context.below());
  u8* const computed = level(context).computed.reserve(bytes_of(context.wanted, runs.count()));
  u8* out = computed;
  for (const Layout& box : boxes) out = append(evaluate(strided.input, box, context.below()), context.wanted, out);
  return {{context.wanted, computed, runs.count()}};
}

Pieces Evaluator::read(const Expression::Joined& joined, const Layout& runs, Context context) {
  u8* const computed = level(context).computed.reserve(bytes_of(Type::F32, runs.count()));
  u8* out = computed;
  for_each_run(runs, [&](u64 first) {
    u64 part_start = 0;
    for (const Expression& part : joined.parts) {
      const u64 start = std::max(first, part_start);
      const u64 end = std::min(first + runs.axes[0].extent, part_start + part.count());
      if (start < end) {
        out =
            append(evaluate(part, range_of(start - part_start, end - start), context.below().as_f32()), Type::F32, out);
      }
      part_start += part.count();
    }
  });
  return {{Type::F32, computed, runs.count()}};
}

/// A kernel takes one factor, so the values are only cut where that changes.
Pieces Evaluator::read(const Expression::Scaled& scaled, const Layout& runs, Context context) {
  const u64 period = scaled.input.count() / scaled.factors.count();
  const u64 first_factor = runs.offset / period;
  const u64 end_factor = divide_up(runs.offset + runs.span(), period);
  const std::vector<float> factors = floats_on_host(scaled.factors, range_of(first_factor, end_factor - first_factor));

  const Context below = context.below().as_f32();
  Values input = in_one_piece(read(scaled.input, runs, below), below);
  // Under a factor of 1 a kernel would copy halves, and the bits of their NaNs would depend on the chunk.
  const bool would_be_copied = is_half(input.type) && std::ranges::contains(factors, 1.0F);
  if (input.factor != 1 || would_be_copied) {
    u8* multiplied = level(context).computed.reserve(bytes_of(Type::F32, input.count));
    append({input}, Type::F32, multiplied);
    input = {Type::F32, multiplied, input.count};
  }
  Pieces pieces;
  u64 done = 0;
  for_each_run(runs, [&](u64 first) {
    for (const u64 end = first + runs.axes[0].extent; first < end;) {
      const u64 length = std::min(end - first, period - first % period);
      const float factor = factors[first / period - first_factor];
      if (pieces.empty() || std::bit_cast<u32>(pieces.back().factor) != std::bit_cast<u32>(factor)) {
        pieces.push_back(input.part(done, 0));
        pieces.back().factor = factor;
      }
      pieces.back().count += length;
      first += length;
      done += length;
    }
  });
  return pieces;
}

Pieces Evaluator::read(const Expression::Shifted& shifted, const Layout& runs, Context context) {
  auto* const sums = level(context).computed.reserve<float>(runs.count());
  append(read(shifted.input, runs, context.below().as_f32()), Type::F32, offset_by(sums, 0));
  backend_.add(sums, runs.count(), shifted.addend);
  return {{Type::F32, sums, runs.count()}};
}

Values Evaluator::in_one_piece(const Pieces& pieces, Context context) {
  if (pieces.size() == 1) return pieces[0];
  const u64 count = total_count(pieces);
  u8* const whole = level(context).whole.reserve(bytes_of(context.wanted, count));
  append(pieces, context.wanted, whole);
  return {context.wanted, whole, count};
}

/// Gives the end of what it wrote.
u8* Evaluator::append(const Pieces& pieces, Type type, u8* out) {
  for (const Values& piece : pieces) {
    backend_.convert(piece, type, out);
    out += bytes_of(type, piece.count);
  }
  return out;
}

std::vector<float> Evaluator::floats_on_host(const Expression& expression, const Layout& region) {
  if (!host_side_) host_side_ = std::make_shared<HostSide>();
  std::vector<float> floats(region.count());
  host_side_->backend.convert(host_side_->evaluator.values(expression, region), Type::F32, floats.data());
  host_side_->evaluator.require_intact();
  return floats;
}

Evaluator::Level& Evaluator::level(Context context) {
  while (levels_.size() <= context.depth) levels_.emplace_back(backend_.memory());
  return levels_[context.depth];
}

std::vector<float> floats_of(const Expression& expression) {
  Backend backend = Backend::cpu();
  return Evaluator(backend, 0).floats_on_host(expression, range_of(0, expression.count()));
}

}  // namespace gguf64
