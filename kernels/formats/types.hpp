// The table of tensor types.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>

#include "kernels/base/integers.hpp"

namespace gguf64 {

// clang-format off
//    name     id  values  bytes (of a block)
#define GGUF64_TYPES(ROW)    \
  ROW(F32,      0,   1,   4) \
  ROW(F16,      1,   1,   2) \
  ROW(BF16,    30,   1,   2) \
  ROW(F8_E4M3, 43,   1,   1) \
  ROW(F64,     28,   1,   8) \
  ROW(I8,      24,   1,   1) \
  ROW(I16,     25,   1,   2) \
  ROW(I32,     26,   1,   4) \
  ROW(I64,     27,   1,   8) \
  ROW(Q1_0,    41, 128,  18) \
  ROW(Q2_0,    42,  64,  18) \
  ROW(Q4_0,     2,  32,  18) \
  ROW(Q4_1,     3,  32,  20) \
  ROW(Q5_0,     6,  32,  22) \
  ROW(Q5_1,     7,  32,  24) \
  ROW(Q8_0,     8,  32,  34) \
  ROW(Q8_1,     9,  32,  36) \
  ROW(Q2_K,    10, 256,  84) \
  ROW(Q3_K,    11, 256, 110) \
  ROW(Q4_K,    12, 256, 144) \
  ROW(Q5_K,    13, 256, 176) \
  ROW(Q6_K,    14, 256, 210) \
  ROW(Q8_K,    15, 256, 292) \
  ROW(TQ1_0,   34, 256,  54) \
  ROW(TQ2_0,   35, 256,  66) \
  ROW(IQ4_NL,  20,  32,  18) \
  ROW(IQ4_XS,  23, 256, 136) \
  ROW(MXFP4,   39,  32,  17) \
  ROW(NVFP4,   40,  64,  36) \
  ROW(IQ2_XXS, 16, 256,  66) \
  ROW(IQ2_XS,  17, 256,  74) \
  ROW(IQ2_S,   22, 256,  82) \
  ROW(IQ3_XXS, 18, 256,  98) \
  ROW(IQ3_S,   21, 256, 110) \
  ROW(IQ1_S,   19, 256,  50) \
  ROW(IQ1_M,   29, 256,  56)
// clang-format on

/// A tensor type, by its id in a GGUF file.
enum class Type : u8 {
#define GGUF64_ROW(name, id, values, bytes) name = (id),
  GGUF64_TYPES(GGUF64_ROW)
#undef GGUF64_ROW
};

struct TypeInfo {
  Type type;
  std::string_view name;
  u32 block_values;
  u32 block_bytes;
};

inline constexpr std::array kTypes{
#define GGUF64_ROW(name, id, values, bytes) TypeInfo{Type::name, #name, values, bytes},
    GGUF64_TYPES(GGUF64_ROW)
#undef GGUF64_ROW
};

/// Every type's block_values divides this.
inline constexpr u64 kLargestBlock = 256;

constexpr std::optional<Type> type_from_id(u32 id) {
  for (const TypeInfo& row : kTypes) {
    if (static_cast<u32>(row.type) == id) return row.type;
  }
  return std::nullopt;
}

/// The type with this name, in either letter case.
std::optional<Type> type_from_name(std::string_view name);

inline constexpr auto kRowOfType = [] {
  std::array<u8, 256> rows{};
  for (u64 row = 0; row < kTypes.size(); ++row) rows[static_cast<u8>(kTypes[row].type)] = narrow<u8>(row);
  return rows;
}();

constexpr const TypeInfo& info(Type type) { return kTypes[kRowOfType[static_cast<u8>(type)]]; }

constexpr std::string_view name_of(Type type) { return info(type).name; }
constexpr bool is_block(Type type) { return info(type).block_values > 1; }

/// Whether values can be rounded to this type. F8_E4M3 is only read, like most block types.
constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F16 || type == Type::BF16; }
constexpr bool is_quantized(Type type) { return is_block(type) || type == Type::F8_E4M3; }

/// Whether the type's values are float32. The others, F64 and the integers, keep their own precision.
constexpr bool has_f32_values(Type type) { return is_quantized(type) || is_float(type); }
constexpr bool is_integer(Type type) { return !has_f32_values(type) && type != Type::F64; }

/// Whether values of this type are nearly always meant to be scaled.
constexpr bool needs_companion(Type type) { return type == Type::NVFP4 || type == Type::F8_E4M3; }

/// The plain type that holds this type's values exactly.
constexpr Type value_type(Type type) { return has_f32_values(type) ? Type::F32 : type; }

/// Whether values can be encoded as this block type.
constexpr bool has_encoder(Type type) {
  using enum Type;
  return type == Q8_0 || type == Q4_0 || type == Q4_1 || type == Q5_0 || type == Q5_1 || type == IQ4_NL;
}

/// The bytes that `count` values take; `count` is whole blocks.
constexpr u64 bytes_of(Type type, u64 count) { return count / info(type).block_values * info(type).block_bytes; }

template <Type T>
inline constexpr u32 kBlockValues = info(T).block_values;
template <Type T>
inline constexpr u32 kBlockBytes = info(T).block_bytes;

/// A type as a compile-time argument.
template <Type T>
using Tag = std::integral_constant<Type, T>;

/// Calls `visitor(Tag<type>{})`, which is instantiated only for the types that satisfy `Accepts`.
template <bool (*Accepts)(Type), class Visitor>
void visit_type(Type type, Visitor&& visitor) {
  const auto call = [&]<Type T>(Tag<T> tag) {
    if constexpr (Accepts(T)) {
      visitor(tag);
    } else {
      throw UsageError("this operation does not take " + std::string(name_of(T)));
    }
  };
  switch (type) {
#define GGUF64_ROW(name, id, values, bytes) \
  case Type::name: return call(Tag<Type::name>{});
    GGUF64_TYPES(GGUF64_ROW)
#undef GGUF64_ROW
  }
}

/// Calls `visitor` with a zero of the unsigned integer as wide as a value of a plain type.
template <class Visitor>
void visit_bits(Type type, Visitor visitor) {
  switch (info(type).block_bytes) {
    case 1: return visitor(u8{});
    case 2: return visitor(u16{});
    case 4: return visitor(u32{});
    default: return visitor(u64{});
  }
}

}  // namespace gguf64
