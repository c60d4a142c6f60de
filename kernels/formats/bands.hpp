#pragma once

#include <algorithm>

#include "kernels/formats/types.hpp"

namespace gguf64 {

/// Where the values of a type lie among its bytes. Every offset in a tensor comes from here.
///
/// A band is the rows that lie together: first the scale of each, then wide blocks, which hold the same columns of
/// them all. Most types have no such scale and one row to a band; then every block is a band of its own.
///
///   | scale of row 0 | ... | of row 3 | columns 0 to 255 of rows 0 to 3 | columns 256 to 511 | ...
class Bands {
 public:
  constexpr Bands(const TypeInfo& type, u64 row_length)
      : block_values_(type.block_values),
        wide_block_bytes_(u64{type.block_bytes} * type.band_rows),
        row_scale_bytes_(type.row_scale_bytes),
        rows_(type.band_rows),
        blocks_(row_scale_bytes_ == 0 && rows_ == 1 ? 1 : std::max<u64>(1, row_length / block_values_)) {}

  // Of one band.
  [[nodiscard]] constexpr u64 rows() const { return rows_; }
  [[nodiscard]] constexpr u64 blocks() const { return blocks_; }
  [[nodiscard]] constexpr u64 row_length() const { return blocks_ * block_values_; }
  [[nodiscard]] constexpr u64 values() const { return rows_ * row_length(); }
  [[nodiscard]] constexpr u64 scale_bytes() const { return rows_ * row_scale_bytes_; }
  [[nodiscard]] constexpr u64 wide_block_bytes() const { return wide_block_bytes_; }
  [[nodiscard]] constexpr u64 bytes() const { return scale_bytes() + blocks_ * wide_block_bytes_; }

  /// A block of one row.
  struct Place {
    u64 band = 0;
    u64 row = 0;    ///< In the band.
    u64 block = 0;  ///< In the row.
  };

  [[nodiscard]] constexpr Place place_of(u64 value) const {
    const u64 row = value / row_length();
    return {row / rows_, row % rows_, value % row_length() / block_values_};
  }

  /// The first place that needs this byte.
  [[nodiscard]] constexpr Place place_at(u64 offset) const {
    const u64 within = std::max(offset % bytes(), scale_bytes());
    return {offset / bytes(), 0, (within - scale_bytes()) / wide_block_bytes_};
  }

  [[nodiscard]] constexpr u64 first_value(Place place) const {
    return place.band * values() + place.row * row_length() + place.block * block_values_;
  }
  [[nodiscard]] constexpr u64 scale_offset(Place place) const {
    return place.band * bytes() + place.row * row_scale_bytes_;
  }
  [[nodiscard]] constexpr u64 block_offset(Place place) const {
    return place.band * bytes() + scale_bytes() + place.block * wide_block_bytes_;
  }

  /// The size of the bands that hold the first `count` values.
  [[nodiscard]] constexpr u64 bytes_holding(u64 count) const { return divide_up(count, values()) * bytes(); }

 private:
  u64 block_values_;
  u64 wide_block_bytes_;
  u64 row_scale_bytes_;
  u64 rows_;
  u64 blocks_;
};

}  // namespace gguf64
