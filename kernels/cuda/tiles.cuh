// A tile of stored values in shared memory, and the floats that a thread reads from it.
#pragma once

#include "kernels/cuda/staging.cuh"
#include "kernels/cuda/strips.cuh"

namespace gguf64::cuda {

/// `Count` values of a flat type, in order.
template <Type T, u32 Count>
struct alignas(16) StagedTile {
  static constexpr u32 kBytes = Count / kBlockValues<T> * kBlockBytes<T>;
  std::array<u8, kBytes + 16> bytes;

  static constexpr u64 tiles_in(const Values& values) { return divide_up(values.count, Count); }

  /// Loads tile number `index`, and says how many values it has.
  template <u32 Threads>
  GGUF64_FN u32 load(const Values& values, u64 index) {
    const u32 count = tile_size(values.count, index * Count, Count);
    stage<Threads>(bytes.data(), static_cast<const u8*>(values.data) + index * kBytes,
                   count / kBlockValues<T> * kBlockBytes<T>);
    return count;
  }

  /// Which of all the values this one of tile `index` is.
  [[nodiscard]] GGUF64_FN u64 position_of(u32 value, u64 index) const { return index * Count + value; }
  [[nodiscard]] GGUF64_FN bool is_wanted(u64 /*position*/, const Values& /*values*/) const { return true; }

  template <u32 StripValues>
  [[nodiscard]] GGUF64_FN Block<kBlockBytes<T>, StripValues> block_at(u32 value) const {
    return {bytes.data(), value / kBlockValues<T> * kBlockBytes<T>};
  }
};

/// `Count` values of any other type, from one stretch of its bytes: a few columns of each row in turn. Each byte is
/// so read once, but where the values begin or end inside a band, a tile also holds rows that are not wanted.
template <Type T, u32 Count>
  requires(!kIsFlat<T>)
struct alignas(16) StagedTile<T, Count> {
  static constexpr u32 kRows = kBandRows<T>;
  static constexpr u32 kWideBytes = kRows * kBlockBytes<T>;
  static constexpr u32 kWideBlocks = Count / kBlockValues<T> / kRows;
  /// Short blocks of a row go side by side, so that its results are written in long stretches.
  static constexpr u32 kAbreast = kLargestBlock / kBlockValues<T>;

  static_assert(kWideBlocks % kAbreast == 0);
  static_assert(kRows > 1 || kAbreast == 1, "only interleaved types check that a value is wanted");

  static constexpr u32 row_of(u32 entry) { return entry / kAbreast % kRows; }
  static constexpr u32 block_of(u32 entry) { return entry / (kAbreast * kRows) * kAbreast + entry % kAbreast; }

  struct alignas(16) Entry {
    u64 position;
    u32 start;
    float row_scale;
  };
  /// With room for scales before every block, and for starting as far into a line as the source does.
  std::array<u8, kWideBlocks*(kWideBytes + kRows * kRowScaleBytes<T>)+32> bytes;
  std::array<Entry, kWideBlocks * kRows> entries;

  static constexpr Bands bands_of(const Values& values) {
    constexpr TypeInfo kInfo = info(T);
    return {kInfo, values.row_length};
  }

  // The wide blocks that hold the values, counted through all bands.
  static constexpr u64 first_block(const Values& values) { return kRows == 1 ? values.skipped / kBlockValues<T> : 0; }
  static constexpr u64 end_block(const Values& values) {
    const Bands bands = bands_of(values);
    const u64 end = values.skipped + values.count;
    return kRows == 1 ? end / kBlockValues<T> : divide_up(end, bands.values()) * bands.blocks();
  }

  static constexpr u64 tiles_in(const Values& values) {
    return divide_up(end_block(values) - first_block(values), kWideBlocks);
  }

  template <u32 Threads>
  GGUF64_FN u32 load(const Values& values, u64 index) {
    const Bands bands = bands_of(values);
    const auto place_of = [&](u64 block, u32 row) {
      return Bands::Place{block / bands.blocks(), row, block % bands.blocks()};
    };
    const u64 first = first_block(values) + index * kWideBlocks;
    const u32 blocks = tile_size(end_block(values), first, kWideBlocks);
    const u64 start = bands.block_offset(place_of(first, 0));
    const u32 size = low_word(bands.block_offset(place_of(first + blocks - 1, 0)) - start) + kWideBytes;

    const auto* data = static_cast<const u8*>(values.data);
    const bool has_aligned_fields = is_aligned(data, kWideBytes % 4 == 0 ? 4 : 2);
    const u32 skew = has_aligned_fields ? low_word(reinterpret_cast<u64>(data + start) % 16) : 0;
    const u32 head = min(size, (16 - skew) % 16);
    start_staging<Threads>(&bytes[skew + head], data + start + head, size - head);

    // The last threads take the head, since the first ones have the entries to make.
    if (const u32 at = Threads - 1 - threadIdx.x; at < head) bytes[skew + at] = data[start + at];
    const u32 entry_count = (blocks + kAbreast - 1) / kAbreast * kAbreast * kRows;
    for (u32 i = threadIdx.x; i < entry_count; i += Threads) {
      if (block_of(i) >= blocks) {
        entries[i] = {.position = values.count};  // Not wanted.
        continue;
      }
      const Bands::Place place = place_of(first + block_of(i), row_of(i));
      entries[i] = {bands.first_value(place) - values.skipped, skew + low_word(bands.block_offset(place) - start),
                    row_scale_at<T>(data + bands.scale_offset(place))};
    }
    await_copies();
    return entry_count * kBlockValues<T>;
  }

  [[nodiscard]] GGUF64_FN u64 position_of(u32 value, u64 /*index*/) const {
    return entries[value / kBlockValues<T>].position + value % kBlockValues<T>;
  }

  /// The position of a skipped value has wrapped around.
  [[nodiscard]] GGUF64_FN bool is_wanted(u64 position, const Values& values) const {
    return kRows == 1 || position < values.count;
  }

  template <u32 StripValues>
  [[nodiscard]] GGUF64_FN Block<kWideBytes, StripValues> block_at(u32 value) const {
    const u32 index = value / kBlockValues<T>;
    return {bytes.data(), entries[index].start, row_of(index), entries[index].row_scale};
  }
};

template <u32 Count>
struct FloatStrip {
  std::array<float, Count> value;
  bool tame;  ///< All are finite as the type that they were read for.
  bool nan_scale;

  GGUF64_FN void multiply(float factor) {
    if (factor == 1) return;
    GGUF64_UNROLL
    for (float& each : value) each *= factor;
  }
};

/// The `Count` values of a tile from `first` on, which are meant to become `To`.
template <u32 Count, Type To, Type T, u32 TileValues>
GGUF64_FN FloatStrip<Count> read_strip(const StagedTile<T, TileValues>& tile, u32 first, float factor) {
  FloatStrip<Count> strip{};
  if constexpr (kBlockValues<T> == 1) {
    const auto stored = Packet<FloatBits<T>, Count>::load(&tile.bytes[first * kBlockBytes<T>]);
    GGUF64_UNROLL
    for (u32 i = 0; i < Count; ++i) strip.value[i] = widen<T>(stored.items[i]);
    strip.multiply(factor);
    u32 largest = 0;
    GGUF64_UNROLL
    for (const float value : strip.value) largest = max(largest, magnitude_bits(value));
    strip.tame = largest < kOverflowBits<To>;
  } else {
    const auto decoded = decode(Tag<T>{}, tile.template block_at<Count>(first), first % kBlockValues<T>);
    const auto unsigned_codes = decoded.codes ^ (0x80 * kEachByte);
    GGUF64_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      // A byte placed in the mantissa of 2^23 converts faster than an integer does.
      const u32 placed = __byte_perm(unsigned_codes.word[i / 4], 0x4B000000, 0x7440 + i % 4);
      strip.value[i] = __fmaf_rn(__uint_as_float(placed) - (8388608.0F + 128), decoded.scale, decoded.offset);
    }
    strip.multiply(factor);
    strip.tame = is_tame<To>(decoded, factor);
    strip.nan_scale = decoded.nan_scale;
  }
  return strip;
}

}  // namespace gguf64::cuda
