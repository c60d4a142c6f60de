// ggml's own CPU decoders and encoders, or a fork's, from its shared library, on the same data as ours.
#include <dlfcn.h>
#include <fmt/format.h>

#include "bench/harness.hpp"

namespace gguf64::bench {
namespace {

using RowFunction = void (*)(const void* from, void* to, i64 count);

/// Such as "q4_K": ggml keeps only the K in upper case, and the forks not even that.
std::string ggml_name(Type type) {
  std::string name = lower_case(name_of(type));
  if (name.ends_with("_k") && !testing::is_of_a_fork(type)) name.back() = 'K';
  return name;
}

Timed timed(Bench& bench, RowFunction function, const Array& pattern, Type to) {
  const Values values = bench.input(pattern, stream_values(bench.backend()));
  void* out = bench.output(to, values.count);
  const u64 each = is_flat(values.type) ? values.count : values.bands().values();  // A fork takes a band at a time.
  const auto call = [=] {
    for (u64 first = 0; first < values.count; first += each) {
      function(values.part(first, each).data, offset_by(out, bytes_of(to, first)), narrow<i64>(each));
    }
  };
  return {call, values.count, values.bytes() + bytes_of(to, values.count)};
}

}  // namespace

void add_ggml(Backend& backend, const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw UsageError(dlerror());
  const auto find = [&](const std::string& name) { return reinterpret_cast<RowFunction>(dlsym(handle, name.c_str())); };
  for (const Type type : testing::types_where(is_block)) {
    if (const RowFunction decode = find("dequantize_row_" + ggml_name(type))) {
      add(fmt::format("ggml/decode/{}/F32", name_of(type)), backend,
          [=](Bench& bench) { return timed(bench, decode, timed_sample(type).stored, Type::F32); });
    }
    if (const RowFunction encode = has_encoder(type) ? find("quantize_row_" + ggml_name(type) + "_ref") : nullptr) {
      add(fmt::format("ggml/encode/{}", name_of(type)), backend,
          [=](Bench& bench) { return timed(bench, encode, random_floats(32 * kKiB), type); });
    }
  }
}

}  // namespace gguf64::bench
