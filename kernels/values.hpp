// What the kernels take and give.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/formats/bands.hpp"
#include "kernels/formats/sort_keys.hpp"

namespace gguf64 {

/// A sequence of values in a backend's memory. Plain types are aligned to their size; blocks may lie anywhere.
struct Values {
  Type type = Type::F32;
  const void* data = nullptr;
  u64 count = 0;     ///< Whole blocks.
  float factor = 1;  ///< A companion scale, which multiplies each value in float32. Not for F64 or integers.

  // For a type that is not flat, `data` is the start of a band.
  u64 row_length = 0;
  u64 skipped = 0;  ///< The values of that band that come before these: whole blocks.

  [[nodiscard]] Bands bands() const { return {info(type), row_length}; }
  /// Of the bands that hold the values.
  [[nodiscard]] u64 bytes() const { return bands().bytes_holding(skipped + count); }

  /// `first` and `length` are whole blocks.
  [[nodiscard]] Values part(u64 first, u64 length) const {
    const Bands all = bands();
    const u64 start = skipped + first;
    return {
        type, offset_by(data, start / all.values() * all.bytes()), length, factor, row_length, start % all.values()};
  }

  /// Whether the stored bytes already are these values as a `wanted`, and no others.
  [[nodiscard]] bool stored_as(Type wanted) const {
    return type == wanted && factor == 1 && (is_flat(type) || (skipped == 0 && count % bands().values() == 0));
  }
};

struct SortSpec {
  u64 row_length = 0;
  u64 keep = 0;  ///< How many indices each row gives, at most row_length.
  Order order{};

  [[nodiscard]] Type index_type() const { return row_length > u64{1} << 31 ? Type::I64 : Type::I32; }
  /// What a key of this type takes together with its index.
  [[nodiscard]] u64 pair_bytes(Type type) const {
    return info(value_type(type)).block_bytes == 8 || row_length > u64{1} << 32 ? 16 : 8;
  }
};

/// A value's place in a sort: these order as the sort does, whichever part of a row they came from.
struct Ranked {
  u64 key = 0;
  u64 index = 0;
  auto operator<=>(const Ranked&) const = default;
};

/// No key is greater.
inline constexpr u64 kNoLimit = ~u64{0};

/// The values that have some property: how many, and where the first is.
struct Tally {
  u64 count = 0;
  u64 first = kMaxSize;

  /// Adds the tally of a part that starts at value `offset`.
  void add(const Tally& part, u64 offset) {
    count += part.count;
    if (part.count != 0) first = std::min(first, offset + part.first);
  }
};

/// `long double` holds every 64-bit integer, and the square of every double.
using Exact = long double;

struct Summary {
  u64 count = 0;
  u64 zeros = 0;
  u64 nans = 0;
  u64 infs = 0;
  // Of the finite values; −0 is less than +0.
  Exact min = std::numeric_limits<Exact>::infinity();
  Exact max = -std::numeric_limits<Exact>::infinity();
  Exact sum = 0;
  Exact squares = 0;

  [[nodiscard]] u64 finite() const { return count - nans - infs; }
  [[nodiscard]] Exact mean() const { return sum / static_cast<Exact>(finite()); }
  [[nodiscard]] Exact rms() const { return std::sqrt(squares / static_cast<Exact>(finite())); }
  void add(const Summary& part);
};

struct Difference {
  Tally unequal;               ///< NaN equals NaN, and −0 equals +0.
  u64 unequal_non_finite = 0;  ///< Those of them where a side is not finite.
  // Of the pairs that are finite in both.
  u64 pairs = 0;
  Exact max_abs = 0;
  Exact error_squares = 0;
  Exact a_squares = 0;
  Exact b_squares = 0;
  Exact products = 0;

  [[nodiscard]] Exact rmse() const;
  /// ‖a − b‖ / ‖a‖, infinite if ‖a‖ is 0.
  [[nodiscard]] Exact relative() const;
  /// NaN if either side is all zeros.
  [[nodiscard]] Exact cosine() const;
  void add(const Difference& part, u64 offset);
};

/// Equal bins from `low` to `high`, which count the finite values.
struct Histogram {
  static constexpr u32 kBins = 64;
  double low = 0;
  double high = 0;
  std::array<u64, kBins> counts{};
};

/// The bin of a finite value. Halving keeps the widest range finite.
template <class Real>
GGUF64_FN u32 bin_of(Real value, Real low, Real high) {
  constexpr Real kLast = Histogram::kBins - 1;
  const Real position = (value / 2 - low / 2) / (high / 2 - low / 2) * Histogram::kBins;
  const Real from_zero = position > 0 ? position : 0;
  return static_cast<u32>(static_cast<i32>(from_zero < kLast ? from_zero : kLast));
}

}  // namespace gguf64
