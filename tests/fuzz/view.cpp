// "SLICE PERMUTATION". Whatever is accepted stays inside the tensor.
#include "pipeline/expression.hpp"

#include "io/file_store.hpp"
#include "tests/fuzz/fuzz.hpp"

using namespace gguf64;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  const u64 space = std::min(text.size(), text.rfind(' '));
  const FileStore file("/proc/self/exe");
  Tensor tensor;
  tensor.shape = {256, 384016682, 3, 1};
  tensor.known_type = Type::Q2_K;
  tensor.file = &file;

  Expression view = Expression::stored(tensor);
  fuzz::succeeds([&] { view = view.sliced(parse_slice(text.substr(0, space))); });
  fuzz::succeeds([&] { view = view.permuted(parse_permutation(text.substr(space))); });
  fuzz::require(view.count() <= tensor.count() && view.layout().offset + view.layout().span() <= tensor.count());
  if (view.count() == 0) return 0;
  u64 taken = 0;
  for (const Layout& box : view.layout().boxes(view.count() / 3, view.count() / 2)) {
    fuzz::require(box.offset == view.layout().index_of(view.count() / 3 + taken));
    taken += box.count();
  }
  fuzz::require(taken == view.count() / 2);
  return 0;
}
