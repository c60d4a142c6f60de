#pragma once

#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

inline constexpr u32 kMaxRank = 8;

struct Axis {
  u64 extent = 1;
  u64 stride = 1;  ///< In values of the source.
  bool operator==(const Axis&) const = default;
};

/// Which values of a source are taken, and in what order: the first axis varies fastest.
struct Layout {
  u64 offset = 0;
  std::vector<Axis> axes;

  /// All of a source with these dimensions, row length first.
  static Layout dense(const std::vector<u64>& shape);

  [[nodiscard]] u64 count() const;

  [[nodiscard]] std::vector<u64> extents() const;

  /// The numbers of the axes, from the shortest stride to the longest.
  [[nodiscard]] std::vector<u64> axes_by_stride() const;

  /// The distance from the first source value taken to just past the last.
  [[nodiscard]] u64 span() const;

  /// Where value `position` lies in the source.
  [[nodiscard]] u64 index_of(u64 position) const;

  /// The same values in the same order with the fewest axes, and at least one.
  [[nodiscard]] Layout merged() const;

  /// Boxes that together take values [first, first + count) of this layout, in order.
  [[nodiscard]] std::vector<Layout> boxes(u64 first, u64 count) const;

  /// Calls `visit(source index)` for each value, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    std::vector<u64> position(axes.size());
    u64 index = offset;
    for (u64 left = count(); left > 0; --left) {
      visit(index);
      for (u64 a = 0; a < axes.size(); ++a) {
        index += axes[a].stride;
        if (++position[a] < axes[a].extent) break;
        index -= axes[a].extent * axes[a].stride;
        position[a] = 0;
      }
    }
  }

  bool operator==(const Layout&) const = default;
};

/// A merged layout seen as many 2-D transposes: `across` is the output's fastest axis, `along` the source's.
struct Transposition {
  Axis across;
  u64 along = 0;             ///< Its extent; the stride in the source is 1.
  u64 along_out_stride = 0;  ///< Its stride in the output.
  Layout sources;            ///< Where each transpose starts in the source...
  Layout outputs;            ///< ...and in the output.

  /// Nothing if the layout is not of this kind, or has a side under `shortest`.
  static std::optional<Transposition> of(const Layout& merged, u64 shortest);
};

}  // namespace gguf64
