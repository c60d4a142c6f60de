#include "pipeline/sorter.hpp"

#include <algorithm>
#include <chrono>
#include <random>

#include "pipeline/worker.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

/// Up to here a row is no larger than a usual chunk.
constexpr u64 kLongestShortRow = kMiB;

/// The indices that go to a sink at a time.
constexpr u64 kPortionValues = 64 * kKiB;

bool is_sifted(const SortSpec& sort) { return sort.row_length > kLongestShortRow && sort.keep <= sort.row_length / 8; }

double measured_seconds_per_key() {
  constexpr u64 kKeys = 64 * kKiB;
  std::vector<u32> keys(kKeys);
  std::ranges::generate(keys, [random = std::mt19937()]() mutable { return narrow<u32>(random()); });
  std::vector<u32> indices(kKeys);
  Backend backend = Backend::cpu();
  const auto start = std::chrono::steady_clock::now();
  backend.argsort({Type::I32, keys.data(), kKeys}, {kKeys, kKeys}, indices.data());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kKeys;
}

}  // namespace

void Sorter::adapt(Task& task, const SortSpec& sort) {
  const Type type = task.inputs[0].type();
  task.wanted = value_type(type);
  task.takes_tiles = false;
  task.if_too_large = remedies::kSortLess;
  task.scratch_bytes += sizeof(float) + static_cast<double>(sort.pair_bytes(type));
  if (!is_sifted(sort)) {
    task.granule = sort.row_length;
    return;
  }
  task.period = sort.row_length;
  task.held_bytes = Leaders::bytes_for(sort, type);
  // Until the leaders set a limit, a chunk gives as many contenders as are kept.
  const double contenders_each = std::min(1.0, static_cast<double>(sort.keep) / kLongestShortRow);
  task.result_bytes = contenders_each * sizeof(Ranked);
}

std::function<double(u64)> Sorter::forecast_for(std::span<const Product> products) {
  double keys = 0;
  double longest_row = 0;
  for (const Product& product : products) {
    const bool is_long = product.sort && product.sort->row_length > kLongestShortRow && !is_sifted(*product.sort);
    if (!is_long) continue;
    keys += static_cast<double>(product.input.count());
    longest_row = std::max(longest_row, static_cast<double>(product.sort->row_length));
  }
  if (keys == 0) return {};
  return [=](u64 threads) {
    const double busiest_threads_keys = std::max(longest_row, keys / static_cast<double>(threads));
    return busiest_threads_keys * measured_seconds_per_key();
  };
}

Delivery Sorter::compute(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort) {
  return is_sifted(sort) ? sift(worker, chunk, product, sort) : sort_rows(worker, chunk, product, sort);
}

Delivery Sorter::sort_rows(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort) {
  const Type type = sort.index_type();
  const u64 first = chunk.first() / sort.row_length * sort.keep;
  const u64 count = chunk.count() / sort.row_length * sort.keep;
  u8* indices = worker.workspace(bytes_of(type, count));
  worker.backend().argsort(worker.values(), sort, indices);
  return sink_.take(worker, {product, {type, indices, count}, type, range_of(first, count)});
}

Delivery Sorter::sift(Worker& worker, const Chunk& chunk, u64 product, const SortSpec& sort) {
  const RowId id{product, chunk.first() / sort.row_length};
  const u64 start = chunk.first() % sort.row_length;
  const Values values = worker.values();
  OpenRow& row = open_row(id, sort, values.type);
  std::unique_lock lock(row.mutex);
  const std::optional<u64> limit = row.leaders.limit_from(start);
  lock.unlock();

  std::vector<Ranked> contenders;
  if (limit) contenders = worker.backend().contenders(values, sort.keep, sort.order, *limit);
  return [this, id, &row, &sort, start, count = chunk.count(), contenders = std::move(contenders)](u32 /*stage*/) {
    std::unique_lock adding(row.mutex);
    row.leaders.add(contenders, start);
    row.values_seen += count;
    const bool ends_row = row.values_seen == sort.row_length;
    adding.unlock();
    if (ends_row) close_row(id, row, sort);
  };
}

Sorter::OpenRow& Sorter::open_row(RowId id, const SortSpec& sort, Type type) {
  const std::scoped_lock lock(mutex_);
  return open_rows_.try_emplace(id, sort, type).first->second;
}

void Sorter::close_row(RowId id, OpenRow& row, const SortSpec& sort) {
  row.leaders.finish();
  const Type type = sort.index_type();
  Worker host(Backend::cpu());
  for (u64 first = 0; first < sort.keep; first += kPortionValues) {
    const u64 count = std::min(kPortionValues, sort.keep - first);
    u8* indices = host.workspace(bytes_of(type, count));
    row.leaders.write_indices(first, count, indices);
    const Portion portion{id.product, {type, indices, count}, type, range_of(id.row * sort.keep + first, count)};
    const Delivery deliver = sink_.take(host, portion);
    deliver(/*stage=*/0);
  }
  const std::scoped_lock lock(mutex_);
  open_rows_.erase(id);
}

}  // namespace gguf64
