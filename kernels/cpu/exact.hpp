// Reductions of F32, F64 and integer arrays in host memory, value by value and in their own precision.
#pragma once

#include "kernels/values.hpp"

namespace gguf64::exact {

Summary summarize(const Values& values);
Tally find_non_finite(const Values& values);
Difference compare(const Values& a, const Values& b);
void count_bins(const Values& values, Histogram& histogram);

}  // namespace gguf64::exact
