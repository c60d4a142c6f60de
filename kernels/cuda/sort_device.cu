// Long rows. A batch of them is sorted by key as one array, and then, stably, by row: that second sort takes a
// single pass, and the two together are twice as fast as CUB's segmented sorts.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/sort.cuh"

namespace gguf64::cuda {
namespace {

/// A row this long fills the GPU by itself.
constexpr u64 kFullBatch = u64{1} << 22;
constexpr u64 kRowsInOnePass = 256;
constexpr u64 kLargestBatch = u64{1} << 27;

/// A place is a value's row in the batch, above `index_bits` of its index.
template <class Word, class Value>
__global__ void make_keys(Grid grid, const Value* values, u64 count, SortSpec spec, u32 index_bits, Word* keys,
                          Word* places) {
#pragma unroll 4
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    keys[i] = sort_key(values[i], spec.order);
    const u64 row = count == spec.row_length ? 0 : i / spec.row_length;
    const u64 place = row << index_bits | (i - row * spec.row_length);
    if constexpr (sizeof(Word) == 4) {
      places[i] = low_word(place);
    } else {
      places[i] = place;
    }
  }
}

template <class Word>
__global__ void write_indices(Grid grid, const Word* places, u64 count, SortSpec spec, u32 index_bits, Type type,
                              void* indices) {
#pragma unroll 4
  for (u64 i = grid.thread(); i < count; i += grid.threads()) {
    const u64 from = spec.keep == spec.row_length ? i : i / spec.keep * spec.row_length + i % spec.keep;
    store_index(indices, type, i, places[from] & ((u64{1} << index_bits) - 1));
  }
}

template <class Word, class Value>
void sort_batch(Queue& queue, const Value* values, u64 rows, const SortSpec& spec, void* indices, Scratch& scratch) {
  const u64 count = rows * spec.row_length;
  const int index_bits = narrow<int>(std::bit_width(spec.row_length - 1));
  const int place_bits = index_bits + narrow<int>(std::bit_width(rows - 1));
  cub::DoubleBuffer<Word> keys;
  cub::DoubleBuffer<Word> places;
  const auto by_key = [&](void* storage, std::size_t bytes) {
    const auto sort = [&](auto size) {
      check(cub::DeviceRadixSort::SortPairs(storage, bytes, keys, places, size, 0, 8 * sizeof(Value), queue.stream),
            "to sort");
    };
    // CUB is an eighth faster with 32-bit offsets.
    if (sizeof(Word) == 4 && std::in_range<i32>(count)) {
      if constexpr (sizeof(Word) == 4) sort(narrow<u32>(count));
    } else {
      sort(count);
    }
    return bytes;
  };
  const auto by_row = [&](void* storage, std::size_t bytes) {
    if (rows == 1) return std::size_t{0};
    check(cub::DeviceRadixSort::SortKeys(storage, bytes, places, count, index_bits, place_bits, queue.stream),
          "to sort");
    return bytes;
  };

  // One whole row is sorted in the output itself.
  const bool in_place = rows == 1 && spec.keep == count && sizeof(Word) == info(spec.index_type()).block_bytes;
  const u64 pitch = round_up(count, 256);
  const u64 storage_bytes = std::max(by_key(nullptr, 0), by_row(nullptr, 0));
  const u64 arrays = in_place ? 3 : 4;
  Word* memory = scratch.reserve<Word>(arrays * pitch + divide_up(storage_bytes, sizeof(Word)));
  keys = {memory, memory + pitch};
  places = {in_place ? static_cast<Word*>(indices) : memory + 3 * pitch, memory + 2 * pitch};

  queue.launch(make_keys<Word, Value>, Queue::elementwise(count), values, count, spec, narrow<u32>(index_bits),
               keys.Current(), places.Current());
  by_key(memory + arrays * pitch, storage_bytes);
  by_row(memory + arrays * pitch, storage_bytes);
  if (places.Current() == indices) return;
  queue.launch(write_indices<Word>, Queue::elementwise(rows * spec.keep), places.Current(), rows * spec.keep, spec,
               narrow<u32>(index_bits), spec.index_type(), indices);
}

template <class Word, class Value>
void sort_batches(Queue& queue, const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  const u64 rows = values.count / spec.row_length;
  const u64 batch = spec.row_length >= kFullBatch
                        ? 1
                        : std::clamp(kRowsInOnePass, kFullBatch / spec.row_length, kLargestBatch / spec.row_length);
  for (u64 first = 0; first < rows; first += batch) {
    sort_batch<Word>(queue, static_cast<const Value*>(values.data) + first * spec.row_length,
                     std::min(batch, rows - first), spec,
                     offset_by(indices, bytes_of(spec.index_type(), first * spec.keep)), scratch);
  }
}

}  // namespace

void sort_on_device(Queue& queue, const Values& values, const SortSpec& spec, void* indices, Scratch& scratch) {
  visit_sortable(values.type, [&]<class Value>(Value) {
    if (spec.row_length > u64{1} << 32) {
      sort_batches<u64, Value>(queue, values, spec, indices, scratch);
    } else {
      sort_batches<SortKey<Value>, Value>(queue, values, spec, indices, scratch);
    }
  });
}

}  // namespace gguf64::cuda
