#include "export/hf/folder.hpp"

#include <fmt/format.h>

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

/// What loaders would take in place of the export's own files, or add to them.
constexpr std::array kStaleFiles{kOnlyShardName,
                                 "model-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9].safetensors",
                                 "added_tokens.json",
                                 "additional_chat_templates/*.jinja",
                                 "chat_template.jinja",
                                 "chat_template.json",
                                 "merges.txt",
                                 "special_tokens_map.json",
                                 "tekken.json",
                                 "tiktoken.model",
                                 "tokenization_plain.py",
                                 "tokenizer.json",
                                 "tokenizer.model",
                                 "tokenizer.model.v[0-9]",
                                 "tokenizer_config.json",
                                 "vocab.json",
                                 "vocab.txt"};

/// transformers would load the adapter in place of the model, and an adapter is somebody's work.
void require_no_adapter(const std::string& folder) {
  const std::filesystem::path adapter = std::filesystem::path(folder) / "adapter_config.json";
  std::error_code ignored;
  if (!std::filesystem::exists(adapter, ignored)) return;
  throw UsageError(adapter.string() + ": its adapter would load in place of the export; choose another folder");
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
  Source source(model, model.values(select_to_write(model, {}, *execution.observer), *execution.observer));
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
    texts.merge(tokenizer_files(vocabulary, source.count("context_length")));
  }

  require_no_adapter(destination.path);
  OutputFolder folder(destination.path, {destination.force, destination.sync, model.set_paths()},
                      {kStaleFiles.begin(), kStaleFiles.end()}, *execution.observer);
  std::map<std::string, Container> containers;
  u64 bytes = 0;
  for (const auto& [name, text] : texts) bytes += text.size();
  for (const auto& [name, products] : shards) {
    containers[name] = safetensors_container(products);
    bytes = std::min(bytes + containers[name].offsets.back(), kMaxSize);
  }
  folder.require_room(bytes);
  for (const auto& [name, text] : texts) folder.add(name).write(0, text);
  FileSink sink;
  for (const auto& [name, products] : shards) sink.add_file(folder.add(name), containers[name], products);
  produce(weights.products, sink, execution);
  folder.commit(kConfigName);
}

}  // namespace gguf64::hf
