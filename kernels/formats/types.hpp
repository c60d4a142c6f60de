// The table of tensor types.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>

#include "kernels/base/integers.hpp"

namespace gguf64 {

// clang-format off
// The columns are TypeInfo's. The types from PQ2_0 on are those of PrismML's and ik_llama.cpp's forks.
#define GGUF64_TYPES(TYPE)             \
  TYPE(F32,         0,   1,   4, 0, 1) \
  TYPE(F16,         1,   1,   2, 0, 1) \
  TYPE(BF16,       30,   1,   2, 0, 1) \
  TYPE(F8_E4M3,    43,   1,   1, 0, 1) \
  TYPE(F64,        28,   1,   8, 0, 1) \
  TYPE(I8,         24,   1,   1, 0, 1) \
  TYPE(I16,        25,   1,   2, 0, 1) \
  TYPE(I32,        26,   1,   4, 0, 1) \
  TYPE(I64,        27,   1,   8, 0, 1) \
  TYPE(Q1_0,       41, 128,  18, 0, 1) \
  TYPE(Q2_0,       42,  64,  18, 0, 1) \
  TYPE(Q4_0,        2,  32,  18, 0, 1) \
  TYPE(Q4_1,        3,  32,  20, 0, 1) \
  TYPE(Q5_0,        6,  32,  22, 0, 1) \
  TYPE(Q5_1,        7,  32,  24, 0, 1) \
  TYPE(Q8_0,        8,  32,  34, 0, 1) \
  TYPE(Q8_1,        9,  32,  36, 0, 1) \
  TYPE(Q2_K,       10, 256,  84, 0, 1) \
  TYPE(Q3_K,       11, 256, 110, 0, 1) \
  TYPE(Q4_K,       12, 256, 144, 0, 1) \
  TYPE(Q5_K,       13, 256, 176, 0, 1) \
  TYPE(Q6_K,       14, 256, 210, 0, 1) \
  TYPE(Q8_K,       15, 256, 292, 0, 1) \
  TYPE(TQ1_0,      34, 256,  54, 0, 1) \
  TYPE(TQ2_0,      35, 256,  66, 0, 1) \
  TYPE(IQ4_NL,     20,  32,  18, 0, 1) \
  TYPE(IQ4_XS,     23, 256, 136, 0, 1) \
  TYPE(MXFP4,      39,  32,  17, 0, 1) \
  TYPE(NVFP4,      40,  64,  36, 0, 1) \
  TYPE(IQ2_XXS,    16, 256,  66, 0, 1) \
  TYPE(IQ2_XS,     17, 256,  74, 0, 1) \
  TYPE(IQ2_S,      22, 256,  82, 0, 1) \
  TYPE(IQ3_XXS,    18, 256,  98, 0, 1) \
  TYPE(IQ3_S,      21, 256, 110, 0, 1) \
  TYPE(IQ1_S,      19, 256,  50, 0, 1) \
  TYPE(IQ1_M,      29, 256,  56, 0, 1) \
  TYPE(PQ2_0,     142, 128,  34, 0, 1) \
  TYPE(PTQ1_0,    143, 128,  28, 0, 1) \
  TYPE(Q6_0,      133,  32,  26, 0, 1) \
  TYPE(IQ2_K,     137, 256,  76, 0, 1) \
  TYPE(IQ3_K,     138, 256, 110, 0, 1) \
  TYPE(IQ4_K,     139, 256, 144, 0, 1) \
  TYPE(IQ5_K,     140, 256, 176, 0, 1) \
  TYPE(IQ6_K,     141, 256, 212, 0, 1) \
  TYPE(IQ2_KS,    145, 256,  70, 2, 1) \
  TYPE(IQ3_KS,    156, 256, 102, 2, 1) \
  TYPE(IQ4_KS,    144, 256, 136, 4, 1) \
  TYPE(IQ5_KS,    152, 256, 168, 4, 1) \
  TYPE(IQ4_KSS,   146, 256, 128, 4, 1) \
  TYPE(IQ2_KL,    157, 256,  86, 2, 1) \
  TYPE(IQ1_KT,    158, 256,  56, 4, 1) \
  TYPE(IQ2_KT,    153, 256,  68, 4, 1) \
  TYPE(IQ3_KT,    154, 256, 100, 4, 1) \
  TYPE(IQ4_KT,    155, 256, 128, 4, 1) \
  TYPE(IQ2_K_R4,  337, 256,  76, 0, 4) \
  TYPE(IQ3_K_R4,  338, 256, 110, 0, 4) \
  TYPE(IQ4_K_R4,  339, 256, 144, 0, 4) \
  TYPE(IQ5_K_R4,  340, 256, 176, 0, 4) \
  TYPE(IQ4_KS_R4, 344, 256, 136, 4, 4) \
  TYPE(IQ5_KS_R4, 352, 256, 168, 4, 4) \
  TYPE(IQ1_S_R4,  219,  32,   6, 2, 4) \
  TYPE(IQ1_M_R4,  229,  32,   7, 2, 4)
// clang-format on

enum class Type : u8 {
#define GGUF64_ENTRY(name, ...) name,
  GGUF64_TYPES(GGUF64_ENTRY)
#undef GGUF64_ENTRY
};

struct TypeInfo {
  Type type;
  std::string_view name;
  u32 id;  ///< In a GGUF file.
  u32 block_values;
  u32 block_bytes;
  u32 row_scale_bytes;  ///< Of the half or the float32 that a row has beside its blocks, if it has one.
  u32 band_rows;        ///< How many rows lie together: see Bands.
};

inline constexpr std::array kTypes{
#define GGUF64_ENTRY(name, ...) TypeInfo{Type::name, #name, __VA_ARGS__},
    GGUF64_TYPES(GGUF64_ENTRY)
#undef GGUF64_ENTRY
};

/// Every type's block_values divides this.
inline constexpr u64 kLargestBlock = 256;

constexpr std::optional<Type> type_from_id(u32 id) {
  for (const TypeInfo& entry : kTypes) {
    if (entry.id == id) return entry.type;
  }
  return std::nullopt;
}

/// The type with this name, in either letter case.
std::optional<Type> type_from_name(std::string_view name);

constexpr const TypeInfo& info(Type type) { return kTypes[static_cast<u8>(type)]; }

constexpr std::string_view name_of(Type type) { return info(type).name; }
constexpr bool is_block(Type type) { return info(type).block_values > 1; }

/// Whether blocks simply follow each other, so that nothing depends on the length of a row.
constexpr bool is_flat(Type type) { return info(type).row_scale_bytes == 0 && info(type).band_rows == 1; }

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

/// The bytes that `count` values of a flat type take; `count` is whole blocks. Bands answers for any type.
constexpr u64 bytes_of(Type type, u64 count) {
  if (!is_flat(type)) throw UsageError("the size of " + std::string(name_of(type)) + " depends on its rows' length");
  return count / info(type).block_values * info(type).block_bytes;
}

template <Type T>
inline constexpr u32 kBlockValues = info(T).block_values;
template <Type T>
inline constexpr u32 kBlockBytes = info(T).block_bytes;
template <Type T>
inline constexpr u32 kRowScaleBytes = info(T).row_scale_bytes;
template <Type T>
inline constexpr u32 kBandRows = info(T).band_rows;
template <Type T>
inline constexpr bool kIsFlat = is_flat(T);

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
#define GGUF64_ENTRY(name, ...) \
  case Type::name: return call(Tag<Type::name>{});
    GGUF64_TYPES(GGUF64_ENTRY)
#undef GGUF64_ENTRY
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
