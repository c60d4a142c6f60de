#include "pipeline/product.hpp"

#include <fmt/format.h>

#include "pipeline/scheduler.hpp"
#include "pipeline/sorter.hpp"
#include "pipeline/spill.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

Task task_for(const Product& product, Sink::Needs needs) {
  Task task{{product.input}, product.type, info(product.type).block_values};
  const bool keeps_blocks = is_block(product.type) && product.type == product.input.type();
  if (const std::optional<Expression> bytes = keeps_blocks ? product.input.as_bytes() : std::nullopt) {
    task = {{*bytes}, Type::I8};
  }
  task.takes_tiles = needs.arrival == Sink::Arrival::kAsTiles;
  task.scratch_bytes = needs.scratch_bytes;
  if (product.count() == 0) return task;

  const double made_bytes = static_cast<double>(product.bytes()) / static_cast<double>(task.count());
  if (needs.fetches) task.result_bytes = made_bytes;
  if (!needs.fetches && product.sort) task.scratch_bytes += made_bytes;
  if (product.sort) Sorter::adapt(task, *product.sort);
  return task;
}

/// Says which tensor a RangeError is about, and what would hold it.
template <class Step>
auto explaining_range(const Product& product, Step step) {
  try {
    return step();
  } catch (const RangeError&) {
    Remedy remedy = product.type == Type::F16 ? remedies::kBf16OrF32 : remedies::kF32;
    if (product.input.type() == Type::F64 && product.type != Type::F16) remedy = remedies::kOwnType;
    const bool finite_only = is_block(product.type) || product.type == Type::I32;
    throw RangeError(fmt::format("{} has a value that is {}too large for {}", product.origin().label(),
                                 finite_only ? "NaN, infinite or " : "", name_of(product.type)),
                     remedy);
  }
}

class Producer {
 public:
  Producer(std::span<const Product> products, Sink& sink, const Execution& execution)
      : products_(products), sink_(sink), execution_(execution), sorter_(sink) {}

  void produce() {
    waiting_.reserve(products_.size());
    for (u64 index = 0; index < products_.size(); ++index) {
      Task task = task_for(products_[index], sink_.needs());
      task.track = sink_.track_of(index);
      if (task.takes_tiles || !needs_tiles(task, execution_.memory)) {
        waiting_.push_back(std::move(task));
        continue;
      }
      // One at a time, so that the disk holds no more than the largest.
      if (!waiting_.empty()) run_waiting();
      const std::unique_ptr<Spill> spill =
          explaining_range(products_[index], [&] { return Spill::of(task, execution_); });
      if (spill) task.inputs = {spill->values()};
      waiting_.push_back(std::move(task));
      run_waiting();
    }
    if (!waiting_.empty() || products_.empty()) run_waiting();
  }

 private:
  void run_waiting() {
    Pass pass{std::exchange(waiting_, {})};
    const std::span<const Product> products = products_.subspan(done_, pass.tasks.size());
    pass.ordered_stages = sink_.needs().arrival == Sink::Arrival::kInOrder ? 1 : 0;
    pass.foresee = Sorter::forecast_for(products);
    pass.compute = [&](Worker& worker, const Chunk& chunk) {
      return explaining_range(products[chunk.task], [&] {
        Delivery delivery = compute(worker, chunk, pass.tasks[chunk.task]);
        worker.backend().wait();
        return delivery;
      });
    };
    run(pass, execution_);
    done_ += products.size();
  }

  Delivery compute(Worker& worker, const Chunk& chunk, const Task& task) {
    const u64 index = done_ + chunk.task;
    const Product& product = products_[index];
    if (product.count() == 0) {
      return chunk.first() == 0 ? sink_.take(worker, {index, {Type::I8}, Type::I8, range_of(0, 0)}) : Delivery{};
    }
    if (product.sort) return sorter_.compute(worker, chunk, index, *product.sort);
    return sink_.take(worker, {index, worker.values(), task.wanted, chunk.region});
  }

  std::span<const Product> products_;
  Sink& sink_;
  const Execution& execution_;
  Sorter sorter_;
  std::vector<Task> waiting_;  ///< Of the products from `done_` on.
  u64 done_ = 0;
};

}  // namespace

Shape Product::shape() const {
  Shape result = input.shape();
  if (sort && !result.empty()) result[0] = sort->keep;
  return result;
}

u64 Product::count() const {
  return sort && input.count() > 0 ? input.count() / sort->row_length * sort->keep : input.count();
}

bool Product::has_whole_rows() const { return row_length_of(shape()) % info(type).block_values == 0; }

u64 Product::bytes() const {
  const auto size = size_of(type, shape());
  if (!size) throw Error(origin().label() + " would be over the limit of 2^63 bytes");
  return *size;
}

void produce(std::span<const Product> products, Sink& sink, const Execution& execution) {
  Producer(products, sink, execution).produce();
}

}  // namespace gguf64
