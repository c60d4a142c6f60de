#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "kernels/base/errors.hpp"

namespace gguf64 {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

inline constexpr u64 kKiB = u64{1} << 10;
inline constexpr u64 kMiB = u64{1} << 20;

/// The most values or bytes that anything may have. A sum of two sizes cannot wrap.
inline constexpr u64 kMaxSize = std::numeric_limits<i64>::max();

/// The one way to put a count or an offset in a smaller type.
template <std::integral To>
constexpr To narrow(std::integral auto value) {
  if (!std::in_range<To>(value)) throw Error("internal error: " + std::to_string(value) + " is out of range");
  return static_cast<To>(value);
}

/// a × b, unless that is past kMaxSize.
constexpr std::optional<u64> checked_product(u64 a, u64 b) {
  u64 product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > kMaxSize) return std::nullopt;
  return product;
}

constexpr u64 divide_up(u64 value, u64 step) { return value / step + (value % step != 0 ? 1 : 0); }
constexpr u64 round_up(u64 value, u64 step) { return divide_up(value, step) * step; }
constexpr u64 round_down(u64 value, u64 step) { return value - value % step; }

inline const u8* offset_by(const void* pointer, u64 bytes) { return static_cast<const u8*>(pointer) + bytes; }
inline u8* offset_by(void* pointer, u64 bytes) { return static_cast<u8*>(pointer) + bytes; }

}  // namespace gguf64
