// Conversions of single values. They define the results; the vector paths defer to them for anything unusual.
#pragma once

#include <bit>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

#include "kernels/base/portable.hpp"
#include "kernels/formats/types.hpp"

namespace gguf64 {

inline constexpr u32 kMagnitudeBits = 0x7FFFFFFF;
inline constexpr u32 kInfinityBits = 0x7F800000;
inline constexpr u32 kQuietNanBits = 0x7FC00000;

/// The bits of the smallest float32 magnitude that is infinite as a `T`.
template <Type T>
inline constexpr u32 kOverflowBits = T == Type::F16 ? 0x477FF000 : (T == Type::BF16 ? 0x7F7F8000 : kInfinityBits);

/// The unsigned integer as wide as a value of the float type `T`.
template <Type T>
using FloatBits = std::conditional_t<T == Type::F32, u32, std::conditional_t<T == Type::F8_E4M3, u8, u16>>;

GGUF64_FN u32 magnitude_bits(float value) { return std::bit_cast<u32>(value) & kMagnitudeBits; }

#ifdef __CUDACC__
GGUF64_FN float half_to_float(u32 bits) { return __half2float(__ushort_as_half(static_cast<u16>(bits))); }
GGUF64_FN u16 float_to_half(float value) { return __half_as_ushort(__float2half_rn(value)); }
GGUF64_FN float e4m3_to_float(u32 bits) {
  return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<u8>(bits), __NV_E4M3));
}
#else
GGUF64_FN float half_to_float(u32 bits) { return static_cast<float>(std::bit_cast<_Float16>(static_cast<u16>(bits))); }
GGUF64_FN u16 float_to_half(float value) { return std::bit_cast<u16>(static_cast<_Float16>(value)); }

/// An E4M3's fields, moved to their places in a half, give its value divided by this.
inline constexpr float kE4m3PerHalf = 256;

/// | sign:1 | exponent:4 | mantissa:3 |    There is no infinity, and all ones after the sign is NaN.
GGUF64_FN float e4m3_to_float(u32 bits) {
  const u32 magnitude = bits & 0x7F;
  if (magnitude == 0x7F) return std::bit_cast<float>(kQuietNanBits);
  return half_to_float((bits & 0x80) << 8 | magnitude << 7) * kE4m3PerHalf;
}
#endif

template <Type T>
GGUF64_FN float widen(u32 bits) {
  if constexpr (T == Type::F16) return half_to_float(bits);
  if constexpr (T == Type::F8_E4M3) return e4m3_to_float(bits);
  return std::bit_cast<float>(T == Type::BF16 ? bits << 16 : bits);
}

/// Rounds to nearest even, and gives every NaN one form. Sets `lost` if a finite value becomes infinite.
template <Type T>
GGUF64_FN FloatBits<T> round_to(float value, bool& lost) {
  const u32 magnitude = magnitude_bits(value);
  if (magnitude >= kOverflowBits<T> && magnitude < kInfinityBits) lost = true;
  const u32 bits = magnitude > kInfinityBits ? kQuietNanBits : std::bit_cast<u32>(value);
  if constexpr (T == Type::F32) {
    return bits;
  } else if constexpr (T == Type::BF16) {
    return static_cast<u16>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
  } else {
    return magnitude > kInfinityBits ? u16{0x7E00} : float_to_half(value);
  }
}

/// With NaN in its one form.
GGUF64_FN float sum_of(float a, float b) {
  bool lost = false;
  return std::bit_cast<float>(round_to<Type::F32>(a + b, lost));
}

// Rounding to odd keeps a trace of the dropped bits, so that a second rounding gives what a single one would.

GGUF64_FN double round_to_odd(i64 value) {
  constexpr i64 kExact = i64{1} << 53;
  constexpr i64 kDropped = 0x7FF;
  if (value >= -kExact && value <= kExact) return static_cast<double>(value);
  return static_cast<double>((value & kDropped) == 0 ? value : (value & ~kDropped) | (kDropped + 1));
}

GGUF64_FN float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto rounded = static_cast<double>(nearest);
  if (!(rounded < value || rounded > value)) return nearest;
  const bool overshot = value < 0 ? rounded < value : rounded > value;
  return std::bit_cast<float>((std::bit_cast<u32>(nearest) - (overshot ? 1 : 0)) | 1);
}

template <class T>
GGUF64_FN T load_value(const void* values, u64 index) {
#ifdef __CUDACC__
  return static_cast<const T*>(values)[index];
#else
  T value;
  std::memcpy(&value, static_cast<const u8*>(values) + index * sizeof(T), sizeof(T));
  return value;
#endif
}

/// Value `index` of an F32, F64 or integer array, close enough to be rounded again to any float type.
GGUF64_FN double load_double(Type type, const void* values, u64 index) {
  switch (type) {
    case Type::I8: return load_value<i8>(values, index);
    case Type::I16: return load_value<i16>(values, index);
    case Type::I32: return load_value<i32>(values, index);
    case Type::I64: return round_to_odd(load_value<i64>(values, index));
    case Type::F32: return static_cast<double>(load_value<float>(values, index));
    default: return load_value<double>(values, index);
  }
}

/// Stores `value` as entry `index` of an F32, F16, BF16 or I32 array. Sets `lost` if it does not fit.
GGUF64_FN void store_double(double value, Type type, void* out, u64 index, bool& lost) {
  if (type == Type::I32) {
    const bool fits = value > -2147483649.0 && value < 2147483648.0;
    if (!fits) lost = true;
    static_cast<i32*>(out)[index] = fits ? static_cast<i32>(value) : 0;
  } else if (type == Type::F32) {
    const auto nearest = static_cast<float>(value);
    if (magnitude_bits(nearest) == kInfinityBits && static_cast<double>(nearest) != value) lost = true;
    static_cast<u32*>(out)[index] = round_to<Type::F32>(nearest, lost);
  } else {
    const float odd = round_to_odd(value);
    static_cast<u16*>(out)[index] =
        type == Type::F16 ? round_to<Type::F16>(odd, lost) : round_to<Type::BF16>(odd, lost);
  }
}

}  // namespace gguf64
