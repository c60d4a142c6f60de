// The GPU's kernels, as host functions. Engine gives their contracts.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace gguf64::cuda {

void decode(Queue& queue, const Values& values, Type to, void* out);
void cast(Queue& queue, const Values& values, Type to, void* out);
void encode(Queue& queue, const Values& values, Type to, void* out);
void add(Queue& queue, float* values, u64 count, float addend);

/// `to` is the values' own type, unless both are float types.
void gather(Queue& queue, const Values& values, const Layout& layout, Type to, void* out);

void argsort(Queue& queue, const Values& values, const SortSpec& spec, void* indices);
std::vector<Ranked> contenders(Queue& queue, const Values& row, const SortSpec& spec, u64 limit);

void hash(Queue& queue, const void* bytes, const Blake3::Cut& cut, Blake3& message);
bool hash_as_f32(Queue& queue, const Values& values, const Blake3::Cut& cut, Blake3& message);

std::pair<Summary, Tally> survey(Queue& queue, const Values& values);
Difference compare(Queue& queue, const Values& a, const Values& b);
void count_bins(Queue& queue, const Values& values, Histogram& histogram);

}  // namespace gguf64::cuda
