#include "gguf/shards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/text.hpp"

namespace gguf64 {
namespace {

std::string shard_path(std::string_view prefix, u64 number, u64 count) {
  return fmt::format("{}-{:05}-of-{:05}.gguf", prefix, number, count);
}

std::optional<ShardNames> by_name(std::string_view path) {
  const std::optional<ShardName> name = ShardName::parse(path);
  if (!name) return std::nullopt;
  ShardNames names{{}, name->number - 1};
  for (u64 number = 1; number <= name->count; ++number)
    names.paths.push_back(shard_path(name->prefix, number, name->count));
  return names;
}

bool has_siblings(const Store& file, const ShardNames& names) {
  return std::ranges::any_of(names.paths, [&](const std::string& path) {
    try {
      return path != names.paths[names.own] && file.sibling(path) != nullptr;
    } catch (const Error&) {
      return false;
    }
  });
}

}  // namespace

std::optional<ShardName> ShardName::parse(std::string_view path) {
  constexpr std::string_view kSuffix = "-00001-of-00003.gguf";
  if (path.size() < kSuffix.size()) return std::nullopt;
  const std::string_view prefix = path.substr(0, path.size() - kSuffix.size());
  const u64 number = parse_unsigned(path.substr(prefix.size() + 1, 5)).value_or(0);
  const u64 count = parse_unsigned(path.substr(prefix.size() + 10, 5)).value_or(0);
  if (number < 1 || number > count || path != shard_path(prefix, number, count)) return std::nullopt;
  return ShardName{prefix, number, count};
}

std::optional<ShardNames> ShardNames::of(const Store& file) {
  std::optional<ShardNames> first;
  for (const std::string& name : file.aliases()) {
    std::optional<ShardNames> names = by_name(name);
    if (names && has_siblings(file, *names)) return names;
    if (!first) first = std::move(names);
  }
  return first;
}

}  // namespace gguf64
