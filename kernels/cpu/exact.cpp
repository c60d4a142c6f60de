#include "kernels/cpu/exact.hpp"

#include <algorithm>

#include "kernels/formats/casts.hpp"

namespace gguf64::exact {
namespace {

// Values are classified as doubles, since x87 arithmetic on a NaN or an infinity is very slow.
double approximately(const Values& values, u64 index) { return load_double(values.type, values.data, index); }

Exact exactly(const Values& values, u64 index) {
  return values.type == Type::I64 ? static_cast<Exact>(load_value<i64>(values.data, index))
                                  : static_cast<Exact>(approximately(values, index));
}

}  // namespace

Summary summarize(const Values& values) {
  Summary summary{.count = values.count};
  for (u64 i = 0; i < values.count; ++i) {
    const double kind = approximately(values, i);
    if (!std::isfinite(kind)) {
      ++(std::isnan(kind) ? summary.nans : summary.infs);
      continue;
    }
    const Exact value = exactly(values, i);
    if (kind == 0) ++summary.zeros;
    if (value < summary.min || (value == summary.min && std::signbit(kind))) summary.min = value;
    if (value > summary.max || (value == summary.max && !std::signbit(kind))) summary.max = value;
    summary.sum += value;
    summary.squares += value * value;
  }
  return summary;
}

Tally find_non_finite(const Values& values) {
  Tally tally;
  for (u64 i = 0; i < values.count; ++i) {
    if (!std::isfinite(approximately(values, i))) tally.add({1, 0}, i);
  }
  return tally;
}

Difference compare(const Values& a, const Values& b) {
  Difference difference;
  for (u64 i = 0; i < a.count; ++i) {
    const double a_kind = approximately(a, i);
    const double b_kind = approximately(b, i);
    if (!std::isfinite(a_kind) || !std::isfinite(b_kind)) {
      if (a_kind == b_kind || (std::isnan(a_kind) && std::isnan(b_kind))) continue;
      difference.unequal.add({1, 0}, i);
      ++difference.unequal_non_finite;
      continue;
    }
    const Exact x = exactly(a, i);
    const Exact y = exactly(b, i);
    if (x != y) difference.unequal.add({1, 0}, i);
    ++difference.pairs;
    difference.max_abs = std::max(difference.max_abs, std::abs(x - y));
    difference.error_squares += (x - y) * (x - y);
    difference.a_squares += x * x;
    difference.b_squares += y * y;
    difference.products += x * y;
  }
  return difference;
}

void count_bins(const Values& values, Histogram& histogram) {
  for (u64 i = 0; i < values.count; ++i) {
    const double value = approximately(values, i);
    if (std::isfinite(value)) ++histogram.counts[bin_of(value, histogram.low, histogram.high)];
  }
}

}  // namespace gguf64::exact
