#include "export/hf/folder.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "export/file_sink.hpp"
#include "export/hf/config.hpp"
#include "export/hf/tokenizer.hpp"
#include "gguf/selection.hpp"
#include "io/folder.hpp"

namespace gguf64::hf {
namespace {

constexpr const char* kConfigName = "config.json";
constexpr const char* kIndexName = "model.safetensors.index.json";
constexpr const char* kOnlyShardName = "model.safetensors";

/// transformers would load one of these that an earlier export left.
bool is_weight_file(const std::string& name) {
  return name == kOnlyShardName ||
         fnmatch("model-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9].safetensors", name.c_str(), 0) == 0;
}

std::map<std::string, std::span<const Product>> deal_shards(std::span<const Product> products, u64 most_bytes) {
  constexpr u64 kMostForAnEntry = 256;  // In the header, besides its name.
  std::vector<std::span<const Product>> shards;
  u64 room = 0;
  for (const Product& product : products) {
    const u64 bytes = product.bytes() + product.name.size() + kMostForAnEntry;
    if (bytes > room) {
      shards.emplace_back(&product, 0);
      room = most_bytes;
    }
    shards.back() = {shards.back().data(), &product + 1};
    room -= std::min(room, bytes);
  }
  std::map<std::string, std::span<const Product>> named;
  for (const auto& shard : shards) {
    named[shards.size() == 1 ? kOnlyShardName
                             : fmt::format("model-{:05}-of-{:05}.safetensors", named.size() + 1, shards.size())] =
        shard;
  }
  return named;
}

Json index_of(const std::map<std::string, std::span<const Product>>& shards) {
  Json index;
  u64 total = 0;
  for (const auto& [name, products] : shards) {
    for (const Product& product : products) {
      index["weight_map"][product.name] = name;
      total += product.bytes();
    }
  }
  index["metadata"]["total_size"] = total;
  return index;
}

}  // namespace

void export_folder(const Model& model, Type type, const Destination& destination, const Execution& execution) {
  select_sound(model, {});
  Source source(model);
  const Vocabulary vocabulary(model);
  const Weights weights = plan_weights(source, type);
  const auto shards = deal_shards(weights.products, destination.hf.shard_bytes);
  std::map<std::string, std::string> texts{
      {kConfigName, model_config(source, weights, vocabulary, type).dump(2) + '\n'},
      {"generation_config.json", generation_config(vocabulary).dump(2) + '\n'},
      {kIndexName, index_of(shards).dump(2) + '\n'}};
  source.require_all_taken();
  if (destination.hf.tokenizer && vocabulary.tokens().empty()) {
    execution.observer->warn(model.path() + ": has no tokenizer, so the folder has none");
  } else if (destination.hf.tokenizer) {
    TokenizerFiles files = tokenizer_files(vocabulary, source.count("context_length"));
    texts["tokenizer.json"] = std::move(files.tokenizer);
    texts["tokenizer_config.json"] = std::move(files.config);
  }

  OutputFolder folder(destination.path, {destination.force, destination.sync, model.set_paths()}, is_weight_file);
  for (const auto& [name, text] : texts) folder.add(name).write(0, text);
  FileSink sink;
  for (const auto& [name, products] : shards)
    sink.add_file(folder.add(name), safetensors_container(products), products);
  produce(weights.products, sink, execution);
  folder.commit(kConfigName);
}

}  // namespace gguf64::hf
