#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

enum class ValueType : u8 { kU8, kI8, kU16, kI16, kU32, kI32, kF32, kBool, kString, kArray, kU64, kI64, kF64 };
inline constexpr u32 kValueTypes = 13;

std::string_view name_of(ValueType type);

/// The bytes of a number or a bool; 0 for a string or an array.
u32 width_of(ValueType type);

/// Appends a field as a version 3 little-endian file holds it.
template <class Number>
  requires std::is_arithmetic_v<Number>
void append_field(std::string& bytes, Number number) {
  bytes.append(std::bit_cast<std::array<char, sizeof(Number)>>(number).data(), sizeof(Number));
}
void append_field(std::string& bytes, std::string_view text);

/// A view of a metadata value, which is held as a version 3 little-endian file holds it: a vocabulary then costs
/// one allocation, and is ready to be written, hashed or compared.
class Value {
 public:
  using Scalar = std::variant<u64, i64, float, double, bool, std::string_view>;

  Value(ValueType type, std::string_view bytes) : type_(type), bytes_(bytes) {}

  [[nodiscard]] ValueType type() const { return type_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool is_array() const { return type_ == ValueType::kArray; }

  /// Not for arrays.
  [[nodiscard]] Scalar scalar() const;

  // Each is nothing if the value is of another kind.
  [[nodiscard]] std::optional<u64> as_unsigned() const;
  [[nodiscard]] std::optional<double> as_number() const;
  [[nodiscard]] std::optional<bool> as_bool() const;
  [[nodiscard]] std::optional<std::string_view> as_string() const;

  // For arrays.
  [[nodiscard]] ValueType item_type() const;
  [[nodiscard]] u64 size() const;
  [[nodiscard]] std::vector<Value> items(u64 most = kMaxSize) const;

  bool operator==(const Value&) const = default;

 private:
  template <class Kind>
  [[nodiscard]] std::optional<Kind> as() const;

  ValueType type_;
  std::string_view bytes_;
};

/// An array's items, found one after another, since a list of them can be far larger than the array.
class ItemReader {
 public:
  /// Anything but an array has no items.
  explicit ItemReader(const std::optional<Value>& array);

  std::optional<Value> next();

 private:
  ValueType type_ = ValueType::kU8;
  std::string_view rest_;
};

/// Keys and their values, in file order.
class Metadata {
 public:
  struct Entry {
    std::string key;
    ValueType type;
    std::string bytes;

    [[nodiscard]] Value value() const { return {type, bytes}; }
  };

  /// Does nothing, and says so, if the key is there already.
  bool add(Entry entry);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::optional<Value> find(std::string_view key) const;
  [[nodiscard]] std::optional<u64> find_unsigned(std::string_view key) const;
  [[nodiscard]] std::optional<std::string_view> find_string(std::string_view key) const;
  [[nodiscard]] bool has_prefix(std::string_view prefix) const;

 private:
  std::vector<Entry> entries_;
  std::map<std::string, u64, std::less<>> positions_;
};

/// Whether a key says how the model is stored, not what it is.
bool describes_storage(std::string_view key);

}  // namespace gguf64
