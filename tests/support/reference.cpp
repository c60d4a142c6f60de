#include "tests/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gguf64::testing {
namespace {

struct FloatFormat {
  int fraction_bits;
  int exponent_bits;

  [[nodiscard]] u64 top_exponent() const { return (u64{1} << exponent_bits) - 1; }
  [[nodiscard]] int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  [[nodiscard]] u64 one() const { return u64{1} << fraction_bits; }
  [[nodiscard]] u64 sign() const { return one() << exponent_bits; }

  [[nodiscard]] Exact value_of(u64 bits) const {
    const u64 fraction = bits % one();
    const u64 exponent = bits % sign() / one();
    Exact magnitude = fraction == 0 ? INFINITY : NAN;
    if (exponent == 0) {
      magnitude = std::ldexp(static_cast<Exact>(fraction), least_exponent() - fraction_bits);
    } else if (exponent != top_exponent()) {
      magnitude = std::ldexp(static_cast<Exact>(one() + fraction),
                             narrow<int>(exponent) - 1 + least_exponent() - fraction_bits);
    }
    return (bits & sign()) != 0 ? -magnitude : magnitude;
  }

  [[nodiscard]] u64 bits_of(Exact value) const {
    const u64 infinity = top_exponent() * one();
    if (std::isnan(value)) return infinity | one() / 2;
    u64 magnitude = infinity;
    if (std::isfinite(value)) {
      const int exponent = std::max(least_exponent(), value == 0 ? least_exponent() : std::ilogb(value));
      const auto steps = static_cast<u64>(std::rint(std::ldexp(std::abs(value), fraction_bits - exponent)));
      magnitude = std::min(infinity, narrow<u64>(exponent - least_exponent()) * one() + steps);
    }
    return std::signbit(value) ? magnitude | sign() : magnitude;
  }
};

std::optional<FloatFormat> format_of(Type type) {
  switch (type) {
    case Type::F16: return {{10, 5}};
    case Type::BF16: return {{7, 8}};
    case Type::F32: return {{23, 8}};
    case Type::F64: return {{52, 11}};
    default: return std::nullopt;
  }
}

/// Every finite F8_E4M3, and its value by OCP's definition.
Sample e4m3_sample() {
  Array stored{Type::F8_E4M3, {}};
  std::vector<Exact> values;
  for (u32 byte = 0; byte < 256; ++byte) {
    if (byte % 128 == 127) continue;
    const int exponent = narrow<int>(byte / 8 % 16);
    const Exact mantissa = byte % 8;
    const Exact magnitude = exponent == 0 ? std::ldexp(mantissa, -9) : std::ldexp(8 + mantissa, exponent - 10);
    stored.bytes.push_back(narrow<u8>(byte));
    values.push_back(byte < 128 ? magnitude : -magnitude);
  }
  constexpr u64 kCount = 4096;
  return {stored.cycled(kCount), rounded(values, Type::F32).cycled(kCount)};
}

}  // namespace

std::vector<Exact> exact_values(const Array& array) {
  const u64 width = info(array.type).block_bytes;
  const auto format = format_of(array.type);
  std::vector<Exact> values;
  for (u64 at = 0; at < array.bytes.size(); at += width) {
    u64 bits = 0;
    std::memcpy(&bits, &array.bytes[at], width);
    const u64 unused = 64 - 8 * width;
    values.push_back(format ? format->value_of(bits)
                            : static_cast<Exact>(std::bit_cast<i64>(bits << unused) >> unused));
  }
  return values;
}

Array rounded(const std::vector<Exact>& values, Type to) {
  const u64 width = info(to).block_bytes;
  const auto format = format_of(to);
  Array array{to, Bytes(values.size() * width)};
  for (u64 i = 0; i < values.size(); ++i) {
    const u64 bits = format ? format->bits_of(values[i]) : std::bit_cast<u64>(static_cast<i64>(values[i]));
    std::memcpy(&array.bytes[i * width], &bits, width);
  }
  return array;
}

Array gathered(const Array& source, const Layout& layout) {
  const u64 width = info(source.type).block_bytes;
  Array result{source.type, Bytes(layout.count() * width)};
  for (u64 i = 0; i < result.bytes.size() / width; ++i) {
    u64 index = layout.offset;
    u64 rest = i;
    for (const Axis& axis : layout.axes) {
      index += rest % axis.extent * axis.stride;
      rest /= axis.extent;
    }
    std::memcpy(&result.bytes[i * width], &source.bytes.at(index * width), width);
  }
  return result;
}

Array argsorted(const std::vector<Exact>& values, const SortSpec& spec) {
  const auto less = [&](Exact a, Exact b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    return spec.order.by_magnitude ? std::abs(a) < std::abs(b) : a < b;
  };
  std::vector<i32> kept;
  std::vector<u32> indices(spec.row_length);
  for (u64 first = 0; first < values.size(); first += spec.row_length) {
    const Exact* row = &values[first];
    std::ranges::iota(indices, 0);
    std::ranges::stable_sort(
        indices, [&](u32 i, u32 j) { return spec.order.descending ? less(row[j], row[i]) : less(row[i], row[j]); });
    kept.insert(kept.end(), indices.begin(), indices.begin() + narrow<i64>(spec.keep));
  }
  return Array::of(Type::I32, kept);
}

Sample Sample::shaped(u64 row_length, u64 rows) const {
  const TypeInfo& type = info(stored.type);
  const u64 own_length = is_flat(stored.type) ? stored.count() : stored.row_length;
  const u64 own_blocks = own_length / type.block_values;
  const u64 own_bands = stored.count() / own_length / type.band_rows;
  const u64 scale_bytes = u64{type.row_scale_bytes} * type.band_rows;
  const u64 wide_bytes = u64{type.block_bytes} * type.band_rows;
  const auto append = [](Array& to, const Array& from, u64 at, u64 size) {
    to.bytes.insert(to.bytes.end(), &from.bytes[at], &from.bytes[at] + size);
  };
  Sample result{{stored.type, {}, row_length}, {decoded.type, {}}};
  const u64 decoded_block = bytes_of(decoded.type, type.block_values);
  for (u64 row = 0; row < rows; ++row) {
    // A block goes with the scales of its own band. The choice has no short period, which could hide a wrong stride.
    const u64 band = row / type.band_rows;
    const u64 own_band = (band + band / 3) % own_bands;
    const u64 band_start = own_band * (scale_bytes + own_blocks * wide_bytes);
    const bool starts_band = row % type.band_rows == 0;
    if (starts_band) append(result.stored, stored, band_start, scale_bytes);
    for (u64 block = 0; block < row_length / type.block_values; ++block) {
      const u64 own_block = (block + block / 5 + band * band / 7) % own_blocks;
      if (starts_band) append(result.stored, stored, band_start + scale_bytes + own_block * wide_bytes, wide_bytes);
      const u64 own_row = own_band * type.band_rows + row % type.band_rows;
      append(result.decoded, decoded, (own_row * own_blocks + own_block) * decoded_block, decoded_block);
    }
  }
  return result;
}

const Sample& sample_of(Type type) {
  static std::map<Type, Sample> samples{{Type::F8_E4M3, e4m3_sample()}};
  if (!samples.contains(type)) {
    const std::string file = is_of_a_fork(type) ? "forks" : "types";
    samples[type] = {vector_tensor(file, name_of(type)), vector_tensor(file + "-as-f32", name_of(type))};
  }
  return samples[type];
}

}  // namespace gguf64::testing
