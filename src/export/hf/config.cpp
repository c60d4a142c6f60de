#include "export/hf/config.hpp"

#include "export/hf/end_markers.hpp"
#include "export/hf/rope.hpp"

namespace gguf64::hf {
namespace {

/// Each is written even when null, since a family's default may lie outside this vocabulary.
Json special_ids(const Vocabulary& vocabulary) {
  const auto id = [&](std::string_view role) {
    const auto found = vocabulary.id_of(role);
    return found ? Json(*found) : Json();
  };
  return {{"bos_token_id", id("bos")}, {"eos_token_id", id("eos")}, {"pad_token_id", id("padding")}};
}

void add_windowing(Source& source, const Windowing& windowing, Json& config) {
  const bool is_27b = source.layers() == windowing.layers_of_27b;
  config["query_pre_attn_scalar"] = is_27b ? source.count("embedding_length") / source.heads() : source.head_size();
  const u64 period =
      config["sliding_window"].is_null() ? 1 : source.count("attention.sliding_window_pattern", windowing.period);
  if (period == 1) config["sliding_window"] = source.count("context_length");  // transformers builds its mask anyway.
  for (u64 layer = 1; layer <= source.layers(); ++layer) {
    config["layer_types"].push_back(layer % period == 0 ? "full_attention" : "sliding_attention");
  }
  if (windowing.has_local_rope) config["rope_local_base_freq"] = source.number("rope.freq_base_swa", 10000);
}

}  // namespace

Json model_config(Source& source, const Weights& weights, const Vocabulary& vocabulary, Type type) {
  const Architecture& architecture = source.architecture();
  const Shape& embeddings = source.tensor("token_embd.weight").shape();
  if (embeddings.size() != 2 || embeddings[0] != source.count("embedding_length"))
    source.refuse("the tensor 'token_embd.weight' from that shape");
  Json config = special_ids(vocabulary);
  config.update({{"architectures", {architecture.model_class}},
                 {"model_type", architecture.model_type},
                 {"vocab_size", embeddings[1]},
                 {"tie_word_embeddings", weights.tied},
                 {"torch_dtype", type == Type::F32 ? "float32" : (type == Type::F16 ? "float16" : "bfloat16")}});
  for (const ConfigRule& rule : architecture.config) {
    const bool stored = !rule.gguf.empty() && (rule.otherwise.empty() || !source.setting(rule.gguf).is_null());
    config[rule.hf] = stored ? source.required_setting(rule.gguf) : Json::parse(rule.otherwise);
  }
  for (const auto& [key, present] : weights.bias_switches) config[key] = present;

  if (source.count("attention.value_length", source.head_size()) != source.head_size())
    source.refuse_setting("attention.value_length");
  if (architecture.positions == Positions::kLearned) {
    if (source.kv_heads() != source.heads()) source.refuse_setting("attention.head_count_kv");
    return config;
  }
  config["num_key_value_heads"] = source.kv_heads();
  config["head_dim"] = source.head_size();
  add_rope(source, config);
  if (architecture.windowing) add_windowing(source, *architecture.windowing, config);
  return config;
}

Json generation_config(const Vocabulary& vocabulary) {
  const std::vector<u64> ends = end_ids(vocabulary);
  Json config = special_ids(vocabulary);
  if (!ends.empty()) config["eos_token_id"] = ends.size() == 1 ? Json(ends[0]) : Json(ends);
  return config;
}

}  // namespace gguf64::hf
