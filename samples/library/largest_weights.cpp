// Dequantizes and argsorts a tensor in a device's own memory, and prints the largest weights of its first row.
#include <iostream>

#include "gguf/selection.hpp"
#include "kernels/backend.hpp"

using namespace gguf64;

namespace {

Backend best_backend() {
  try {
    return Backend::cuda();
  } catch (const NoDeviceError&) {
    return Backend::cpu();
  }
}

void print_largest(const Tensor& tensor, Backend backend) {
  const u64 count = tensor.count();
  std::vector<u8> stored(tensor.bands().bytes_holding(count));
  Reader().read(*tensor.file, tensor.offset, stored);

  // Any device pointers would do here, such as cudaMalloc's.
  const SortSpec spec{.row_length = tensor.shape.at(0), .keep = 3, .order = {.descending = true}};
  const Buffer blocks = backend.memory()(stored.size());
  const Buffer values = backend.memory()(bytes_of(Type::F32, count));
  const Buffer indices = backend.memory()(bytes_of(spec.index_type(), count / spec.row_length * spec.keep));
  backend.transfer(blocks.get(), stored.data(), stored.size());
  backend.convert({.type = tensor.type(), .data = blocks.get(), .count = count, .row_length = spec.row_length},
                  Type::F32, values.get());
  backend.argsort({Type::F32, values.get(), count}, spec, indices.get());

  std::vector<float> row(spec.row_length);
  std::vector<u32> best(spec.keep);
  backend.transfer(row.data(), values.get(), row.size() * sizeof(float));
  backend.transfer(best.data(), indices.get(), best.size() * sizeof(u32));
  backend.wait();
  std::cout << backend.name() << '\n';
  for (const u32 index : best) std::cout << index << ' ' << row[index] << '\n';
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw UsageError("usage: largest_weights MODEL TENSOR");
  const Model model(words[1]);
  print_largest(*select_sound(model, {.include = {words[2]}}).front(), best_backend());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
