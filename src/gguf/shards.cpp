#include "gguf/shards.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "text/text.hpp"

namespace gguf64 {
namespace {

std::string shard_path(std::string_view prefix, u64 number, u64 count) {
  return fmt::format("{}-{:05}-of-{:05}.gguf", prefix, number, count);
}

std::optional<ShardNames> by_name(std::string_view path) {
  constexpr std::string_view kSuffix = "-00001-of-00003.gguf";
  if (path.size() < kSuffix.size()) return std::nullopt;
  const std::string_view prefix = path.substr(0, path.size() - kSuffix.size());
  const u64 number = parse_unsigned(path.substr(prefix.size() + 1, 5)).value_or(0);
  const u64 count = parse_unsigned(path.substr(prefix.size() + 10, 5)).value_or(0);
  if (number < 1 || number > count || path != shard_path(prefix, number, count)) return std::nullopt;
  ShardNames names{{}, number - 1};
  for (u64 i = 1; i <= count; ++i) names.paths.push_back(shard_path(prefix, i, count));
  return names;
}

}  // namespace

std::optional<ShardNames> ShardNames::of(const std::string& path) {
  if (auto names = by_name(path)) return names;
  std::error_code ignored;
  return by_name(std::filesystem::canonical(path, ignored).string());
}

}  // namespace gguf64
