// The sorts that argsort chooses from, by the length of a row.
#pragma once

#include "kernels/cuda/staging.cuh"

namespace gguf64::cuda {

/// F32 or I32 values, read as keys.
struct Keys {
  const u32* bits;
  bool integers;
  Order order;

  [[nodiscard]] GGUF64_FN u32 key_of(u32 value) const {
    return integers ? sort_key(static_cast<i32>(value), order) : sort_key(__uint_as_float(value), order);
  }
};

/// Rows cut into segments that each give their best `keep` positions, counted from the segment's start. A row's last
/// segment may be short, and give fewer.
struct Segments {
  Segments(u64 row_count, u64 values_in_row, u64 most_values, u64 most_kept)
      : row_length(values_in_row),
        length(narrow<u32>(std::min(most_values, values_in_row))),
        keep(narrow<u32>(most_kept)),
        per_row(divide_up(row_length, length)),
        count(row_count * per_row),
        kept_per_row((per_row - 1) * keep + std::min<u64>(keep, row_length - (per_row - 1) * length)) {}

  struct Span {
    u64 first;
    u32 length;
    u64 first_kept;
    u32 kept;
  };

  [[nodiscard]] GGUF64_FN Span operator[](u64 segment) const {
    const u64 row = segment / per_row;
    const u64 part = segment - row * per_row;
    const u32 size = tile_size(row_length, part * length, length);
    return {row * row_length + part * length, size, row * kept_per_row + part * keep, min(keep, size)};
  }

  u64 row_length;
  u32 length;
  u32 keep;
  u64 per_row;
  u64 count;
  u64 kept_per_row;
};

/// Sorting networks in registers, a few lanes to a row.
inline constexpr u32 kLongestWarpRow = 512;
void sort_in_warps(Queue& queue, Keys keys, u64 rows, u32 length, u32 keep, u32* out);

/// The same networks, keeping only the best of segments of any length.
inline constexpr u32 kMostKeptInWarps = 32;
void select_in_warps(Queue& queue, Keys keys, const Segments& segments, u32* out);

/// A radix sort in shared memory, a block to a segment.
u32 longest_block_row(const Queue& queue);
void sort_in_blocks(Queue& queue, Keys keys, const Segments& segments, u32* out);
/// The same, giving each key above its index in the row.
void sort_pairs_in_blocks(Queue& queue, Keys keys, const Segments& segments, u64* out);

/// Merges those, for rows that are too long for one block.
u64 longest_merged_row(const Queue& queue);
void sort_by_merges(Queue& queue, Keys keys, u64 rows, u32 length, u32 keep, u32* out, Scratch& scratch);

/// A radix sort across the device, for one whole row that fills it.
bool suits_scattering(const Queue& queue, u64 length);
void sort_by_scattering(Queue& queue, Keys keys, u32 length, u32* out, Scratch& scratch);

/// CUB's device-wide radix sort, for rows of any length and type.
void sort_on_device(Queue& queue, const Values& values, const SortSpec& spec, void* indices, Scratch& scratch);

GGUF64_FN u64 pack(u32 key, u32 index) { return u64{key} << 32 | index; }

GGUF64_FN u64 load_index(const void* indices, Type type, u64 at) {
  return type == Type::I32 ? static_cast<const u32*>(indices)[at] : static_cast<const u64*>(indices)[at];
}

GGUF64_FN void store_index(void* indices, Type type, u64 at, u64 index) {
  if (type == Type::I32) {
    static_cast<u32*>(indices)[at] = low_word(index);
  } else {
    static_cast<u64*>(indices)[at] = index;
  }
}

}  // namespace gguf64::cuda
