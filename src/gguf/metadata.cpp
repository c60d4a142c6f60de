#include "gguf/metadata.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gguf64 {
namespace {

struct ValueTypeInfo {
  std::string_view name;
  u32 width;
};

constexpr std::array<ValueTypeInfo, kValueTypes> kValueTypeInfo{{{"u8", 1},
                                                                 {"i8", 1},
                                                                 {"u16", 2},
                                                                 {"i16", 2},
                                                                 {"u32", 4},
                                                                 {"i32", 4},
                                                                 {"f32", 4},
                                                                 {"bool", 1},
                                                                 {"string", 0},
                                                                 {"array", 0},
                                                                 {"u64", 8},
                                                                 {"i64", 8},
                                                                 {"f64", 8}}};

constexpr u64 kArrayHeadBytes = 12;

template <class Number>
Number field(std::string_view bytes, u64 at = 0) {
  Number number{};
  std::memcpy(&number, bytes.data() + at, sizeof(Number));
  return number;
}

/// The length of the value that `bytes` starts with.
u64 length_of(ValueType type, std::string_view bytes) {
  if (type == ValueType::kString) return sizeof(u64) + field<u64>(bytes);
  if (type != ValueType::kArray) return width_of(type);
  const Value array(type, bytes);
  u64 length = kArrayHeadBytes;
  for (u64 i = 0; i < array.size(); ++i) length += length_of(array.item_type(), bytes.substr(length));
  return length;
}

}  // namespace

std::string_view name_of(ValueType type) { return kValueTypeInfo.at(std::to_underlying(type)).name; }
u32 width_of(ValueType type) { return kValueTypeInfo.at(std::to_underlying(type)).width; }

void append_field(std::string& bytes, std::string_view text) {
  append_field(bytes, u64{text.size()});
  bytes += text;
}

Value::Scalar Value::scalar() const {
  using enum ValueType;
  switch (type_) {
    case kU8: return u64{field<u8>(bytes_)};
    case kU16: return u64{field<u16>(bytes_)};
    case kU32: return u64{field<u32>(bytes_)};
    case kU64: return field<u64>(bytes_);
    case kI8: return i64{field<i8>(bytes_)};
    case kI16: return i64{field<i16>(bytes_)};
    case kI32: return i64{field<i32>(bytes_)};
    case kI64: return field<i64>(bytes_);
    case kF32: return field<float>(bytes_);
    case kF64: return field<double>(bytes_);
    case kBool: return field<u8>(bytes_) != 0;
    case kString: return bytes_.substr(sizeof(u64));
    case kArray: break;
  }
  throw UsageError("an array is not a scalar");
}

template <class Kind>
std::optional<Kind> Value::as() const {
  if (is_array()) return std::nullopt;
  const Scalar held = scalar();
  return std::holds_alternative<Kind>(held) ? std::optional(std::get<Kind>(held)) : std::nullopt;
}

std::optional<u64> Value::as_unsigned() const {
  const auto number = as<i64>();
  return number && *number >= 0 ? narrow<u64>(*number) : as<u64>();
}

std::optional<double> Value::as_number() const {
  if (const auto number = as<float>()) return *number;
  if (const auto number = as<u64>()) return static_cast<double>(*number);
  if (const auto number = as<i64>()) return static_cast<double>(*number);
  return as<double>();
}

std::optional<bool> Value::as_bool() const { return as<bool>(); }
std::optional<std::string_view> Value::as_string() const { return as<std::string_view>(); }

ValueType Value::item_type() const { return static_cast<ValueType>(field<u32>(bytes_)); }
u64 Value::size() const { return is_array() ? field<u64>(bytes_, sizeof(u32)) : 0; }

std::vector<Value> Value::items(u64 most) const {
  std::vector<Value> result;
  ItemReader reader(*this);
  for (auto item = reader.next(); item && result.size() < most; item = reader.next()) result.push_back(*item);
  return result;
}

ItemReader::ItemReader(const std::optional<Value>& array) {
  if (!array || !array->is_array()) return;
  type_ = array->item_type();
  rest_ = array->bytes().substr(kArrayHeadBytes);
}

std::optional<Value> ItemReader::next() {
  if (rest_.empty()) return std::nullopt;
  const Value item(type_, rest_.substr(0, length_of(type_, rest_)));
  rest_.remove_prefix(item.bytes().size());
  return item;
}

bool Metadata::add(Entry entry) {
  if (!positions_.try_emplace(entry.key, entries_.size()).second) return false;
  entries_.push_back(std::move(entry));
  return true;
}

std::optional<Value> Metadata::find(std::string_view key) const {
  const auto found = positions_.find(key);
  return found == positions_.end() ? std::nullopt : std::optional(entries_[found->second].value());
}

std::optional<u64> Metadata::find_unsigned(std::string_view key) const {
  const auto value = find(key);
  return value ? value->as_unsigned() : std::nullopt;
}

std::optional<std::string_view> Metadata::find_string(std::string_view key) const {
  const auto value = find(key);
  return value ? value->as_string() : std::nullopt;
}

bool Metadata::has_prefix(std::string_view prefix) const {
  const auto found = positions_.lower_bound(prefix);
  return found != positions_.end() && found->first.starts_with(prefix);
}

bool describes_storage(std::string_view key) {
  return key == "general.file_type" || key == "general.quantization_version" || key == "general.alignment" ||
         key.starts_with("split.") || key.starts_with("quantize.");
}

}  // namespace gguf64
