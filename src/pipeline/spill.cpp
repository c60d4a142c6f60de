#include "pipeline/spill.hpp"

#include <fmt/format.h>

#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

Tensor tensor_like(const Expression& input, Type type) {
  Tensor tensor;
  tensor.name = input.origin().name;
  tensor.shape = {input.count()};
  tensor.known_type = type;
  tensor.bytes = size_of(type, tensor.shape);
  return tensor;
}

}  // namespace

std::unique_ptr<Spill> Spill::of(const Task& task, const Execution& execution) {
  const Expression& input = task.inputs[0];
  std::unique_ptr<Spill> spill;
  try {
    spill.reset(new Spill(input, moved_type(input.type(), task.wanted)));
  } catch (const Error& error) {
    execution.observer->warn(fmt::format("{} is permuted slowly, without a temporary file: {}; TMPDIR names its folder",
                                         input.origin().label(), error.what()));
    return nullptr;
  }
  spill->fill(input, execution);
  return spill;
}

Spill::Spill(const Expression& input, Type type)
    : tensor_(tensor_like(input, type)), file_(tensor_.bytes.value_or(kMaxSize)) {}

void Spill::fill(const Expression& input, const Execution& execution) {
  const Type type = tensor_.type();
  const double value_bytes = info(type).block_bytes;
  Pass pass{{{.inputs = {input}, .wanted = type, .takes_tiles = true, .result_bytes = value_bytes}}};
  std::mutex one_tile_at_a_time;
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    const std::span<const u8> bytes = worker.fetch(worker.values(), type);
    return [&, bytes](u32 /*stage*/) {
      const std::scoped_lock lock(one_tile_at_a_time);
      scatter_bytes(bytes, type, chunk.region, [&](u64 offset, std::span<const u8> run) { file_.write(offset, run); });
    };
  };
  run(pass, execution);
  store_ = file_.contents();
  tensor_.file = store_.get();
}

}  // namespace gguf64
