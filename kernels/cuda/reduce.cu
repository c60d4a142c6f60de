// Reductions. Each block writes one partial result, and the host adds those up in order.
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/tiles.cuh"

namespace gguf64::cuda {
namespace {

constexpr u32 kThreads = 256;
constexpr u32 kStrip = 16;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <Type T>
constexpr u32 kTileValues = is_quantized(T) ? 32768 : 8192;

GGUF64_FN Tally joined(Tally a, Tally b) { return {a.count + b.count, a.first < b.first ? a.first : b.first}; }

struct Survey {
  Tally faults;
  u64 zeros = 0;
  u64 nans = 0;
  u64 infs = 0;
  float min = kInfinity;  // The GPU's minimum and maximum put −0 below +0.
  float max = -kInfinity;
  double sum = 0;
  double squares = 0;

  GGUF64_FN void add_finite(float value) {
    min = fminf(min, value);
    max = fmaxf(max, value);
    const double wide = value;
    sum += wide;
    squares = fma(wide, wide, squares);
  }

  GGUF64_FN Survey operator+(const Survey& b) const {
    return {joined(faults, b.faults), zeros + b.zeros,   nans + b.nans, infs + b.infs,
            fminf(min, b.min),        fmaxf(max, b.max), sum + b.sum,   squares + b.squares};
  }
};

struct Comparison {
  Tally unequal;
  u64 unequal_non_finite = 0;
  u64 pairs = 0;
  double max_abs = 0;
  double error_squares = 0;
  double a_squares = 0;
  double b_squares = 0;
  double products = 0;

  GGUF64_FN Comparison operator+(const Comparison& b) const {
    return {joined(unequal, b.unequal),
            unequal_non_finite + b.unequal_non_finite,
            pairs + b.pairs,
            fmax(max_abs, b.max_abs),
            error_squares + b.error_squares,
            a_squares + b.a_squares,
            b_squares + b.b_squares,
            products + b.products};
  }
};

/// Not inlined, since every type's kernel ends with it.
template <class Partial>
__device__ __noinline__ void write_block_total(Partial partial, Partial* out) {
  using Reduce = cub::BlockReduce<Partial, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  const Partial total = Reduce(storage).Reduce(partial, [](const Partial& a, const Partial& b) { return a + b; });
  if (threadIdx.x == 0) *out = total;
}

/// For a strip that is cut short or may hold a fault.
__device__ __noinline__ Survey survey_carefully(FloatStrip<kStrip> strip, u32 count, u64 first) {
  Survey survey;
  GGUF64_UNROLL
  for (u32 i = 0; i < kStrip; ++i) {
    if (i >= count) break;
    const u32 magnitude = magnitude_bits(strip.value[i]);
    if (magnitude == 0) ++survey.zeros;
    if (magnitude < kInfinityBits) survey.add_finite(strip.value[i]);
    if (magnitude == kInfinityBits) ++survey.infs;
    if (magnitude > kInfinityBits) ++survey.nans;
    if (magnitude >= kInfinityBits || strip.nan_scale) survey.faults = joined(survey.faults, {1, first + i});
  }
  return survey;
}

template <Type T>
__global__ void __launch_bounds__(kThreads, 4) survey_tiles(Grid grid, Values values, u64 tiles, Survey* out) {
  __shared__ StagedTile<T, kTileValues<T>> tile;
  Survey survey;
  for (u64 index = grid.block(); index < tiles; index += grid.blocks()) {
    const u32 count = tile.template load<kThreads>(values, index);
    float zeros = 0;  // The floating-point units have more time to spare.
#pragma unroll 1
    for (u32 step = 0; step + threadIdx.x * kStrip < count; step += kThreads * kStrip) {
      const u32 first = step + threadIdx.x * kStrip;
      if (!tile.is_wanted(tile.position_of(first, index), values)) continue;
      const FloatStrip<kStrip> strip = read_strip<kStrip, Type::F32>(tile, first, values.factor);
      if (!strip.tame || first + kStrip > count) {
        survey = survey + survey_carefully(strip, count - first, tile.position_of(first, index));
        continue;
      }
      GGUF64_UNROLL
      for (const float value : strip.value) {
        zeros += value == 0 ? 1.0F : 0.0F;
        survey.add_finite(value);
      }
    }
    survey.zeros += static_cast<u32>(zeros);
    __syncthreads();
  }
  write_block_total(survey, out + grid.block());
}

__global__ void __launch_bounds__(kThreads)
    compare_values(Grid grid, const float* a, const float* b, u64 count, Comparison* out) {
  Comparison part;
#pragma unroll 4
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    const double x = a[i];
    const double y = b[i];
    const bool unequal = x != y && !(isnan(x) && isnan(y));
    if (unequal) part.unequal = joined(part.unequal, {1, i});
    if (!isfinite(x - y)) {
      if (unequal) ++part.unequal_non_finite;
      continue;
    }
    ++part.pairs;
    part.max_abs = fmax(part.max_abs, fabs(x - y));
    part.error_squares = fma(x - y, x - y, part.error_squares);
    part.a_squares = fma(x, x, part.a_squares);
    part.b_squares = fma(y, y, part.b_squares);
    part.products = fma(x, y, part.products);
  }
  write_block_total(part, out + grid.block());
}

using Bins = std::array<u64, Histogram::kBins>;

__global__ void __launch_bounds__(kThreads)
    count_values(Grid grid, const float* values, u64 count, float low, float high, Bins* out) {
  __shared__ std::array<unsigned long long, Histogram::kBins> bins;
  if (threadIdx.x < bins.size()) bins[threadIdx.x] = 0;
  __syncthreads();
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    if (isfinite(values[i])) atomicAdd(&bins[bin_of(values[i], low, high)], 1);
  }
  __syncthreads();
  if (threadIdx.x < bins.size()) out[grid.block()][threadIdx.x] = bins[threadIdx.x];
}

/// Runs a kernel whose last parameter takes a `Partial` from each block.
template <class Partial, class Kernel, class... Arguments>
std::span<const Partial> partials_of(Queue& queue, Kernel kernel, u64 tiles, const Arguments&... arguments) {
  const Geometry geometry = queue.resident(kernel, tiles, kThreads);
  auto* partials = queue.results.reserve<Partial>(geometry.blocks);
  queue.launch(kernel, geometry, arguments..., partials);
  queue.synchronize();
  return {partials, geometry.blocks};
}

constexpr u64 kLeastPerBlock = 16 * kKiB;

}  // namespace

std::pair<Summary, Tally> survey(Queue& queue, const Values& values) {
  std::span<const Survey> parts;
  visit_type<has_f32_values>(values.type, [&]<Type T>(Tag<T>) {
    const u64 tiles = StagedTile<T, kTileValues<T>>::tiles_in(values);
    parts = partials_of<Survey>(queue, survey_tiles<T>, tiles, values, tiles);
  });
  Summary summary{.count = values.count};
  Tally faults;
  for (const Survey& part : parts) {
    summary.add({0, part.zeros, part.nans, part.infs, part.min, part.max, part.sum, part.squares});
    faults.add(part.faults, 0);
  }
  return {summary, faults};
}

Difference compare(Queue& queue, const Values& a, const Values& b) {
  Difference difference;
  for (const Comparison& part :
       partials_of<Comparison>(queue, compare_values, divide_up(a.count, kLeastPerBlock),
                               static_cast<const float*>(a.data), static_cast<const float*>(b.data), a.count)) {
    difference.add({part.unequal, part.unequal_non_finite, part.pairs, part.max_abs, part.error_squares, part.a_squares,
                    part.b_squares, part.products},
                   0);
  }
  return difference;
}

void count_bins(Queue& queue, const Values& values, Histogram& histogram) {
  for (const Bins& part : partials_of<Bins>(queue, count_values, divide_up(values.count, kLeastPerBlock),
                                            static_cast<const float*>(values.data), values.count,
                                            static_cast<float>(histogram.low), static_cast<float>(histogram.high))) {
    for (u32 bin = 0; bin < part.size(); ++bin) histogram.counts[bin] += part[bin];
  }
}

}  // namespace gguf64::cuda
