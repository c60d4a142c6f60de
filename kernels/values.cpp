#include "kernels/values.hpp"

#include <algorithm>

namespace gguf64 {
namespace {

bool precedes(Exact a, Exact b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

}  // namespace

void Summary::add(const Summary& part) {
  count += part.count;
  zeros += part.zeros;
  nans += part.nans;
  infs += part.infs;
  min = std::min(min, part.min, precedes);
  max = std::max(max, part.max, precedes);
  sum += part.sum;
  squares += part.squares;
}

void Difference::add(const Difference& part, u64 offset) {
  unequal.add(part.unequal, offset);
  unequal_non_finite += part.unequal_non_finite;
  pairs += part.pairs;
  max_abs = std::max(max_abs, part.max_abs);
  error_squares += part.error_squares;
  a_squares += part.a_squares;
  b_squares += part.b_squares;
  products += part.products;
}

Exact Difference::rmse() const { return pairs == 0 ? 0 : std::sqrt(error_squares / static_cast<Exact>(pairs)); }

Exact Difference::relative() const {
  return a_squares == 0 ? std::numeric_limits<Exact>::infinity() : std::sqrt(error_squares / a_squares);
}

Exact Difference::cosine() const {
  return std::clamp(products / (std::sqrt(a_squares) * std::sqrt(b_squares)), Exact{-1}, Exact{1});
}

}  // namespace gguf64
