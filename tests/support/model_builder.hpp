// Small models for the tests of the core library.
#pragma once

#include <fstream>
#include <map>

#include "io/temporary.hpp"
#include "tests/support/vectors.hpp"

namespace gguf64::testing {

class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(name_.path()); }
  std::filesystem::path operator/(const std::string& name) const { return name_.path() / name; }

 private:
  TemporaryName name_{std::filesystem::temp_directory_path()};
};

struct ModelBuilder {
  std::map<std::string, std::string> keys;  ///< Each with its type and value, as a file holds them.
  std::map<std::string, std::pair<Shape, Array>> tensors;

  template <class T>
  void set(const std::string& key, const T& value) {
    std::string& bytes = keys[key] = "";
    append_field(bytes, type_of<T>());
    append_field(bytes, value);
  }

  template <class T>
  void set(const std::string& key, const std::vector<T>& items) {
    std::string& bytes = keys[key] = "";
    append_field(bytes, u32{static_cast<u8>(ValueType::kArray)});
    append_field(bytes, type_of<T>());
    append_field(bytes, u64{items.size()});
    for (const T& item : items) append_field(bytes, item);
  }

  [[nodiscard]] std::string save(const std::string& path) const {
    std::ofstream(path, std::ios::binary) << bytes();
    return path;
  }

  [[nodiscard]] std::string bytes() const {
    std::string header = "GGUF";
    append_field(header, u32{3});
    append_field(header, u64{tensors.size()});
    append_field(header, u64{keys.size()});
    for (const auto& [key, value] : keys) {
      append_field(header, key);
      header += value;
    }
    std::string data;
    for (const auto& [name, tensor] : tensors) {
      append_field(header, name);
      append_field(header, narrow<u32>(tensor.first.size()));
      for (const u64 extent : tensor.first) append_field(header, extent);
      append_field(header, info(tensor.second.type).id);
      append_field(header, u64{data.size()});
      data.append(tensor.second.bytes.begin(), tensor.second.bytes.end())
          .resize(round_up(data.size(), kDefaultAlignment));
    }
    header.resize(round_up(header.size(), kDefaultAlignment));
    return header + data;
  }

 private:
  template <class T>
  static u32 type_of() {
    return static_cast<u8>(std::same_as<T, u32> ? ValueType::kU32
                                                : (std::same_as<T, float> ? ValueType::kF32 : ValueType::kString));
  }
};

}  // namespace gguf64::testing
