// The reference files under tests/data, for tests and benchmarks.
#pragma once

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "gguf/model.hpp"
#include "kernels/values.hpp"

namespace gguf64::testing {

using Bytes = std::vector<u8>;

/// Values on the host, which own their bytes.
struct Array {
  Type type = Type::F32;
  Bytes bytes;
  u64 row_length = 0;
  u64 unused = 0;  ///< Values at the end of the last band that do not count.

  template <class T>
  static Array of(Type type, const std::vector<T>& items) {
    return {type, {offset_by(items.data(), 0), offset_by(items.data(), items.size() * sizeof(T))}};
  }

  template <class T>
  [[nodiscard]] std::vector<T> as() const {
    std::vector<T> items(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, offset_by(items.data(), 0));
    return items;
  }

  [[nodiscard]] Bands bands() const { return {info(type), row_length}; }
  [[nodiscard]] u64 count() const { return bytes.size() / bands().bytes() * bands().values() - unused; }
  [[nodiscard]] Values values() const { return values_at(bytes.data()); }
  [[nodiscard]] Values values_at(const void* copy) const { return {type, copy, count(), 1, row_length}; }

  /// Values [first, first + length) of this array's bands repeated without end. `first` starts a band.
  [[nodiscard]] Array cycled(u64 length, u64 first = 0) const {
    Array result{type, Bytes(bands().bytes_holding(length)), row_length, round_up(length, bands().values()) - length};
    const u64 start = bands().bytes_holding(first);
    for (u64 i = 0; i < result.bytes.size(); ++i) result.bytes[i] = bytes[(start + i) % bytes.size()];
    return result;
  }
};

/// GGUF64_TEST_DATA moves the folder, for binaries that run away from their source tree.
inline std::string data_path(const std::string& name) {
  const char* folder = std::getenv("GGUF64_TEST_DATA");
  return std::string(folder != nullptr ? folder : GGUF64_TEST_DATA) + "/" + name;
}

inline Array stored_array(const Tensor& tensor) {
  Array array{tensor.type(), Bytes(tensor.bytes.value_or(0)), row_length_of(tensor.shape)};
  Reader().read(*tensor.file, tensor.offset, array.bytes);
  return array;
}

/// A tensor of a file in vectors/, such as "types".
inline Array vector_tensor(const std::string& file, std::string_view name) {
  const Model model(data_path("vectors/" + file + ".gguf"));
  return stored_array(*model.find(name));
}

inline bool is_of_a_fork(Type type) { return type >= Type::PQ2_0; }
inline bool is_ggml_block(Type type) { return is_block(type) && !is_of_a_fork(type); }

inline std::vector<Type> types_where(bool (*accepts)(Type)) {
  std::vector<Type> types;
  for (const TypeInfo& row : kTypes) {
    if (accepts(row.type)) types.push_back(row.type);
  }
  return types;
}

}  // namespace gguf64::testing
