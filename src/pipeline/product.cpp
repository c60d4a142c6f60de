#include "pipeline/product.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

constexpr u32 kMergeTurn = 0;
static_assert(kMergeTurn < Sink::kTurn);

/// The best of a row this long are found a piece at a time, in bounded memory.
bool is_streamed(const SortSpec& sort) { return sort.row_length > kMiB && sort.keep <= sort.row_length / 8; }

Job job_for(const Product& product) {
  Job job{&product.view};
  const bool converted = product.type != product.view.type() || product.view.factors;
  if (converted) job.work = is_block(product.type) ? Work::kEncode : Work::kConvert;
  if (product.sort && product.count() > 0) {
    const SortSpec& sort = *product.sort;
    const bool wide = info(value_type(product.view.type())).block_bytes == 8 || sort.row_length > u64{1} << 32;
    job.work = sort.keep <= sort.row_length / 8 ? Work::kSelect : Work::kSort;
    job.granule = is_streamed(sort) ? std::max(kLargestBlock, std::bit_ceil(sort.keep)) : sort.row_length;
    job.period = is_streamed(sort) ? sort.row_length : 0;
    job.scratch_bytes = sizeof(float) + (wide ? 16 : 8);
  }
  return job;
}

[[noreturn]] void explain_range_error(const Product& product) {
  std::string_view remedy = "a wider type, such as --dtype bf16 or f32";
  if (product.type != Type::F16) remedy = "a wider type, such as --dtype f32";
  if (product.view.type() == Type::F64 && product.type != Type::F16) remedy = "its own wider type: leave out --dtype";
  const bool finite_only = is_block(product.type) || product.type == Type::I32;
  throw RangeError(fmt::format("{} has a value that is {}too large for {}; use {}", product.view.tensor->label(),
                               finite_only ? "NaN, infinite or " : "", name_of(product.type), remedy));
}

Values shifted(Worker& worker, float addend) {
  const std::span<const u8> bytes = worker.fetch(worker.load(), Type::F32);
  std::vector<float> values(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, offset_by(values.data(), 0));
  for (float& value : values) value += addend;
  return worker.upload({Type::F32, values.data(), values.size()});
}

class Producer {
 public:
  Producer(std::span<const Product> products, Sink& sink) : products_(products), sink_(sink) {}

  void make(Worker& worker, const Chunk& chunk) {
    const Product& product = products_[chunk.job];
    try {
      if (product.count() == 0) {
        if (chunk.first == 0) sink_.take(worker, chunk.job, 0, {product.type});
      } else if (!product.sort) {
        sink_.take(worker, chunk.job, chunk.first,
                   product.addend == 0 ? worker.load() : shifted(worker, product.addend));
      } else if (is_streamed(*product.sort)) {
        select_from_piece(worker, chunk, *product.sort);
      } else {
        sort_rows(worker, chunk, *product.sort);
      }
    } catch (const RangeError&) {
      explain_range_error(product);
    }
  }

 private:
  void sort_rows(Worker& worker, const Chunk& chunk, const SortSpec& sort) {
    const u64 count = chunk.count / sort.row_length * sort.keep;
    u8* indices = worker.workspace(bytes_of(sort.index_type(), count));
    worker.backend().argsort(worker.load(), sort, indices);
    sink_.take(worker, chunk.job, chunk.first / sort.row_length * sort.keep, {sort.index_type(), indices, count});
  }

  void select_from_piece(Worker& worker, const Chunk& chunk, const SortSpec& sort) {
    std::vector<Ranked> best = worker.backend().best(worker.load(), sort.keep, sort.order);
    const u64 start = chunk.first % sort.row_length;
    for (Ranked& ranked : best) ranked.index += start;
    const bool ends_row = start + chunk.count == sort.row_length;
    worker.in_turn(kMergeTurn, [&] {
      std::vector<Ranked> merged;
      std::ranges::merge(leaders_, best, std::back_inserter(merged));
      merged.resize(std::min(merged.size(), sort.keep));
      leaders_.clear();
      (ends_row ? best : leaders_) = std::move(merged);
    });
    if (!ends_row) return;

    // Little-endian, so an index's first bytes are its narrower form.
    const u64 width = info(sort.index_type()).block_bytes;
    std::vector<u8> bytes;
    for (const Ranked& ranked : best)
      bytes.insert(bytes.end(), offset_by(&ranked.index, 0), offset_by(&ranked.index, width));
    sink_.take(worker, chunk.job, chunk.first / sort.row_length * sort.keep,
               worker.upload({sort.index_type(), bytes.data(), sort.keep}));
  }

  std::span<const Product> products_;
  Sink& sink_;
  std::vector<Ranked> leaders_;  ///< Of the row whose pieces are being merged.
};

}  // namespace

Shape Product::shape() const {
  Shape result = dimensions ? *dimensions : view.shape();
  if (sort && !result.empty()) result[0] = sort->keep;
  return result;
}

u64 Product::count() const {
  return sort && view.count() > 0 ? view.count() / sort->row_length * sort->keep : view.count();
}

bool Product::has_whole_rows() const {
  const Shape extents = shape();
  return (extents.empty() ? 1 : extents[0]) % info(type).block_values == 0;
}

u64 Product::bytes() const {
  const auto size = size_of(type, {count()});
  if (!size) throw Error(view.tensor->label() + " would be over the limit of 2^63 bytes");
  return *size;
}

void produce(std::span<const Product> products, Sink& sink, const Execution& execution) {
  Workload workload;
  for (const Product& product : products) {
    Job& job = workload.jobs.emplace_back(job_for(product));
    if (product.count() > 0)
      job.result_bytes = static_cast<double>(product.bytes()) / static_cast<double>(product.view.count());
    if (job.period != 0) workload.turns = kMergeTurn + 1;
  }
  sink.prepare(workload);
  Producer producer(products, sink);
  run(workload, execution, [&](Worker& worker, const Chunk& chunk) { producer.make(worker, chunk); });
}

}  // namespace gguf64
