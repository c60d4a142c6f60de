#include "export/containers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "remedies.hpp"
#include "text/json.hpp"
#include "text/unicode.hpp"

namespace gguf64 {
namespace {

constexpr u64 kArrayAlignment = 64;
constexpr u64 kMaxSafetensorsHeader = 100'000'000;
constexpr std::string_view kSafetensorsMetadata = "__metadata__";

std::vector<u64> offsets_of(std::span<const Product> products, u64 start, u64 alignment) {
  std::vector<u64> offsets{start};
  for (const Product& product : products) {
    offsets.push_back(offsets.back() + round_up(product.bytes(), alignment));
    if (offsets.back() > kMaxSize) throw Error("the output would be over the limit of 2^63 bytes");
  }
  return offsets;
}

Shape reversed_shape(const Product& product) {
  Shape shape = product.shape();
  std::ranges::reverse(shape);
  return shape;
}

/// Names that differ only in bytes that are not UTF-8 become the same key.
void require_distinct_keys(std::span<const Product> products) {
  std::unordered_set<std::string_view> plain_names{kSafetensorsMetadata};
  std::unordered_set<std::string> escaped_names;
  for (const Product& product : products) {
    const bool is_new = is_plain_ascii(product.name) ? plain_names.insert(product.name).second
                                                     : escaped_names.insert(json::safe_text(product.name)).second;
    if (is_new) continue;
    throw DataError(product.origin().label() + " has a name that safetensors cannot tell from another",
                    remedies::kWriteGgufOrExclude);
  }
}

std::optional<u32> file_type_of(Type type) {
  static const std::map<Type, u32> kFileTypes{{Type::F32, 0},  {Type::F16, 1},     {Type::Q4_0, 2},
                                              {Type::Q4_1, 3}, {Type::Q8_0, 7},    {Type::Q5_0, 8},
                                              {Type::Q5_1, 9}, {Type::IQ4_NL, 25}, {Type::BF16, 32}};
  return kFileTypes.contains(type) ? std::optional(kFileTypes.at(type)) : std::nullopt;
}

/// The type that a converted file is labelled with: the one asked for, unless sparing left no tensor that has it.
Type label_of(std::span<const Product> products, Type asked) {
  if (products.empty() || std::ranges::contains(products, asked, &Product::type)) return asked;
  return std::ranges::max(products, {}, &Product::count).type;
}

/// The model's own alignment, if ggml takes it and it does not swell the file.
bool keeps_alignment(const Model& model) {
  const auto value = model.metadata().find("general.alignment");
  return value && value->type() == ValueType::kU32 && std::has_single_bit(model.alignment()) &&
         model.alignment() <= kMiB;
}

/// Appends the keys, and says how many there are.
u64 append_keys(std::string& bytes, const Model& model, std::span<const Product> products,
                std::optional<Type> converted_to) {
  std::map<std::string, std::optional<u32>, std::less<>> changes;  // Nothing drops the key.
  if (!keeps_alignment(model)) changes["general.alignment"] = std::nullopt;
  if (converted_to) {
    const Type label = label_of(products, *converted_to);
    changes["general.file_type"] = file_type_of(label);
    if (is_block(label)) changes["general.quantization_version"] = 2;
  }
  const auto is_stale = [&](std::string_view key) {
    return key.starts_with("split.") || (converted_to && key.starts_with("quantize.imatrix."));
  };
  for (const Product& product : products) {
    const bool rearranged = product.sort || product.input.is_strided();
    if (rearranged) changes[std::string(kTrueShapePrefix) + product.name] = std::nullopt;
  }

  u64 count = 0;
  const auto append = [&](std::string_view key, ValueType type, std::string_view value) {
    append_field(bytes, key);
    append_field(bytes, u32{std::to_underlying(type)});
    bytes += value;
    ++count;
  };
  const auto append_change = [&](std::string_view key, std::optional<u32> number) {
    if (number) append(key, ValueType::kU32, {std::bit_cast<std::array<char, 4>>(*number).data(), 4});
  };
  for (const Metadata::Entry& entry : model.metadata().entries()) {
    if (const auto change = changes.extract(entry.key)) {
      append_change(entry.key, change.mapped());
    } else if (!is_stale(entry.key)) {
      append(entry.key, entry.type, entry.bytes);
    }
  }
  for (const auto& [key, number] : changes) append_change(key, number);
  return count;
}

}  // namespace

Container raw_container(std::span<const Product> products) { return {"", offsets_of(products, 0, 1)}; }

Container npy_container(const Product& product) {
  if (product.type == Type::BF16 || product.type == Type::F8_E4M3) {
    throw UsageError(fmt::format("npy has no {}", name_of(product.type)), remedies::kConvertForNpy);
  }
  std::string fields = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   is_integer(product.type) ? 'i' : 'f', info(product.type).block_bytes,
                                   fmt::join(reversed_shape(product), ", "), product.shape().size() == 1 ? "," : "");
  std::string header("\x93NUMPY\x01\x00", 8);
  const u64 before = header.size() + sizeof(u16);
  fields.resize(round_up(before + fields.size() + 1, kArrayAlignment) - before, ' ');
  fields.back() = '\n';
  append_field(header, narrow<u16>(fields.size()));
  header += fields;
  return {header, offsets_of({&product, 1}, header.size(), 1)};
}

Container safetensors_container(std::span<const Product> products) {
  require_distinct_keys(products);
  const std::vector<u64> offsets = offsets_of(products, 0, 1);
  std::string table;
  json::Writer out([&](std::string_view piece) { table += piece; });
  out.object([&] {
    out.member(kSafetensorsMetadata, {{"format", "pt"}});
    for (u64 i = 0; i < products.size(); ++i) {
      out.key(products[i].name).object([&] {
        out.member("dtype", name_of(products[i].type));
        out.member("shape", reversed_shape(products[i]));
        out.member("data_offsets", std::array{offsets[i], offsets[i + 1]});
      });
    }
  });
  table.resize(round_up(sizeof(u64) + table.size(), kArrayAlignment) - sizeof(u64), ' ');
  if (table.size() > kMaxSafetensorsHeader)
    throw Error("the names are over safetensors' limit of 100 MB", remedies::kSelectPart);
  std::string header;
  append_field(header, table);
  return {header, offsets_of(products, header.size(), 1)};
}

Container gguf_container(const Model& model, std::span<const Product> products, std::optional<Type> converted_to) {
  const u64 alignment = keeps_alignment(model) ? model.alignment() : kDefaultAlignment;
  std::string keys;
  const u64 key_count = append_keys(keys, model, products, converted_to);
  std::string header = "GGUF";
  append_field(header, u32{3});
  append_field(header, u64{products.size()});
  append_field(header, key_count);
  header += keys;

  const std::vector<u64> offsets = offsets_of(products, 0, alignment);
  for (u64 i = 0; i < products.size(); ++i) {
    const Shape shape = products[i].shape();
    append_field(header, products[i].name);
    append_field(header, narrow<u32>(shape.size()));
    for (const u64 extent : shape) append_field(header, extent);
    append_field(header, info(products[i].type).id);
    append_field(header, offsets[i]);
  }
  header.resize(round_up(header.size(), alignment));
  return {header, offsets_of(products, header.size(), alignment)};
}

}  // namespace gguf64
