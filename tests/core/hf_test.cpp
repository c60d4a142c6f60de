// The rules of the Hugging Face export, on models whose every value is its own index.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "export/hf/folder.hpp"
#include "export/hf/source.hpp"
#include "io/text_file.hpp"
#include "tests/support/model_builder.hpp"

namespace gguf64::testing {
namespace {

using Floats = std::vector<float>;

Floats counting(u64 count, float first = 0) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// The tensors that llama.cpp's loader asks for, written out so that they do not follow the table under test.
struct Family {
  std::string weights;
  std::string biases{};
};

Family family_of(const std::string& name, bool with_experts) {
  const std::string frame = "token_embd output_norm attn_norm ffn_norm attn_output";
  if (name == "phi3") return {frame + " attn_qkv ffn_up ffn_down"};
  if (name == "gpt2") {
    return {frame + " position_embd attn_qkv ffn_up ffn_down",
            "output_norm attn_norm ffn_norm attn_qkv attn_output ffn_up ffn_down"};
  }
  Family family{frame + " attn_q attn_k attn_v"};
  family.weights +=
      with_experts ? " ffn_gate_inp ffn_gate_exps ffn_up_exps ffn_down_exps" : " ffn_gate ffn_up ffn_down";
  if (has_word("qwen3 qwen3moe gemma3", name)) family.weights += " attn_q_norm attn_k_norm";
  if (name.starts_with("gemma")) family.weights += " post_attention_norm post_ffw_norm";
  if (name == "qwen2") family.biases = "attn_q attn_k attn_v";
  return family;
}

/// One layer, two heads of 4 on one KV head, and every tensor that the architecture needs.
class Hf : public ::testing::Test {
 protected:
  void start(const std::string& name, bool with_experts = false) {
    model = {};
    model.set("general.architecture", name);
    for (const auto& [key, value] : std::map<std::string, u32>{{"block_count", 1},
                                                               {"context_length", 16},
                                                               {"embedding_length", 8},
                                                               {"feed_forward_length", 3},
                                                               {"attention.head_count", 2}}) {
      model.set(fmt::format("{}.{}", name, key), value);
    }
    model.set(name + (name == "gpt2" ? ".attention.layer_norm_epsilon" : ".attention.layer_norm_rms_epsilon"), 1e-5F);
    if (name != "gpt2") model.set(name + ".attention.head_count_kv", 1U);
    if (with_experts) {
      model.set(name + ".expert_count", 2U);
      model.set(name + ".expert_used_count", 1U);
    }
    if (name == "qwen3moe") model.set(name + ".expert_feed_forward_length", 5U);
    const Family family = family_of(name, with_experts);
    for (const std::string_view stem : split(family.weights, ' ')) {
      const bool in_layer = !has_word("token_embd position_embd output_norm", stem);
      const std::string prefix = (in_layer ? "blk.0." : "") + std::string(stem);
      Shape shape = stem.ends_with("norm") ? Shape{8} : Shape{8, stem == "attn_k" ? 4U : 8U};
      if (stem.ends_with("_exps")) shape = {8, 3, 2};
      add(prefix + ".weight", shape);
      if (has_word(family.biases, stem)) add(prefix + ".bias", {shape.back()});
    }
  }

  void add(const std::string& name, const Shape& shape) { add(name, shape, counting(count_of(shape).value_or(0))); }
  void add(const std::string& name, const Shape& shape, const Floats& values) {
    model.tensors[name] = {shape, Array::of(Type::F32, values)};
  }

  void write() {
    hf::export_folder(Model(model.save(folder_ / "model.gguf")), Type::F32, {folder_ / "out", Format::kHf, true}, {});
  }

  Json json(const std::string& name) { return Json::parse(read_whole(folder_ / "out" / name, kMiB)); }

  /// With its shape as transformers sees it.
  std::pair<Shape, Floats> weight(const std::string& name) {
    const std::string file = read_whole(folder_ / "out/model.safetensors", kMiB);
    u64 size = 0;
    std::memcpy(&size, file.data(), sizeof(size));
    const Json entry = Json::parse(file.substr(8, size)).at(name);
    const auto at = [&](u64 end) { return offset_by(file.data(), 8 + size + entry["data_offsets"][end].get<u64>()); };
    return {entry["shape"], Array{Type::F32, {at(0), at(1)}}.as<float>()};
  }

  void expect_refusal(const std::string& named) {
    try {
      write();
      ADD_FAILURE() << named << " was exported";
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(named), std::string::npos) << error.what();
    }
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
  }

  ModelBuilder model;

 private:
  ScratchFolder folder_;
};

TEST_F(Hf, EachTensorGetsTransformersName) {
  start("gemma3");
  const std::map<std::string, std::string> names{{"attn_q", "self_attn.q_proj"},
                                                 {"attn_k", "self_attn.k_proj"},
                                                 {"attn_v", "self_attn.v_proj"},
                                                 {"attn_output", "self_attn.o_proj"},
                                                 {"ffn_gate", "mlp.gate_proj"},
                                                 {"ffn_up", "mlp.up_proj"},
                                                 {"ffn_down", "mlp.down_proj"},
                                                 {"attn_q_norm", "self_attn.q_norm"},
                                                 {"attn_k_norm", "self_attn.k_norm"},
                                                 {"attn_norm", "input_layernorm"},
                                                 {"post_attention_norm", "post_attention_layernorm"},
                                                 {"ffn_norm", "pre_feedforward_layernorm"},
                                                 {"post_ffw_norm", "post_feedforward_layernorm"}};
  float mark = 0;
  for (const auto& [gguf, hf] : names) add("blk.0." + gguf + ".weight", {1}, {mark += 10});
  write();
  mark = 0;
  for (const auto& [gguf, hf] : names) {
    mark += 10;
    EXPECT_EQ(weight("model.layers.0." + hf + ".weight").second, Floats{gguf.ends_with("norm") ? mark - 1 : mark})
        << gguf;
  }
}

TEST_F(Hf, OnlyLlamaUnpairsItsHeads) {
  start("llama");
  for (const char* name : {"q", "v", "output"}) add(fmt::format("blk.0.attn_{}.bias", name), {8});
  add("blk.0.attn_k.bias", {4});
  add("blk.0.attn_k.weight", {2, 4});
  write();
  EXPECT_EQ(weight("model.layers.0.self_attn.q_proj.bias").second, (Floats{0, 2, 1, 3, 4, 6, 5, 7}));
  EXPECT_EQ(weight("model.layers.0.self_attn.k_proj.weight"), std::pair(Shape{4, 2}, Floats{0, 1, 4, 5, 2, 3, 6, 7}));
  EXPECT_EQ(json("config.json")["attention_bias"], true);
  EXPECT_EQ(json("config.json")["mlp_bias"], false);

  for (const char* name : {"qwen2", "qwen3", "gemma2", "gemma3"}) {
    start(name);
    write();
    EXPECT_EQ(weight("model.layers.0.self_attn.q_proj.weight").second, counting(64)) << name;
  }
}

TEST_F(Hf, GemmasNormsLoseTheirOne) {
  start("gemma3");
  model.set("gemma3.attention.sliding_window", 4U);
  write();
  EXPECT_EQ(weight("model.layers.0.pre_feedforward_layernorm.weight").second, counting(8, -1));
  EXPECT_EQ(weight("model.layers.0.self_attn.k_norm.weight").second, counting(8, -1));
  EXPECT_EQ(json("config.json")["query_pre_attn_scalar"], 4);
  EXPECT_EQ(json("config.json")["layer_types"][0], "sliding_attention");
}

TEST_F(Hf, ExpertsComeApart) {
  start("llama", true);
  write();
  EXPECT_EQ(weight("model.layers.0.block_sparse_moe.experts.1.w3.weight"), std::pair(Shape{3, 8}, counting(24, 24)));
  start("qwen3moe", true);
  write();
  EXPECT_EQ(weight("model.layers.0.mlp.experts.0.down_proj.weight").second, counting(24));
  EXPECT_EQ(json("config.json")["norm_topk_prob"], true);
}

TEST_F(Hf, Gpt2sMatricesAreTransposed) {
  start("gpt2");
  add("blk.0.ffn_up.weight", {2, 3});
  write();
  EXPECT_EQ(weight("transformer.h.0.mlp.c_fc.weight"), std::pair(Shape{2, 3}, Floats{0, 2, 4, 1, 3, 5}));
  EXPECT_EQ(weight("transformer.wpe.weight").second, counting(64));
  EXPECT_EQ(json("config.json")["layer_norm_epsilon"], 1e-5);
}

TEST_F(Hf, RopeFactorsBecomeConfig) {
  start("llama");
  model.set("llama.rope.freq_base", 1e8F);
  add("rope_freqs.weight", {2}, {1, 32});
  write();
  EXPECT_EQ(json("config.json")["rope_scaling"]["rope_type"], "llama3");
  EXPECT_EQ(json("config.json")["rope_scaling"]["factor"], 32);
  EXPECT_FALSE(json("model.safetensors.index.json")["weight_map"].contains("rope_freqs.weight"));

  start("phi3");
  add("rope_factors_long.weight", {2}, {3, 4});
  add("rope_factors_short.weight", {2}, {1, 2});
  write();
  EXPECT_EQ(json("config.json")["rope_scaling"],
            Json::parse(R"({"type": "longrope", "short_factor": [1, 2], "long_factor": [3, 4]})"));
}

TEST_F(Hf, NoOutputMeansTied) {
  start("llama");
  write();
  EXPECT_EQ(json("config.json")["tie_word_embeddings"], true);
  add("output.weight", {8, 8});
  write();
  EXPECT_EQ(json("config.json")["tie_word_embeddings"], false);
  EXPECT_EQ(weight("lm_head.weight").second, counting(64));
}

TEST_F(Hf, MergesComeFromScores) {
  start("llama");
  model.set("tokenizer.ggml.model", "llama");
  model.set("tokenizer.ggml.tokens", std::vector<std::string>{"<unk>", "<s>", "</s>", "a", "b", "ab", "ba", "aba"});
  model.set("tokenizer.ggml.scores", Floats{0, 0, 0, 0, 0, -2, -1, -3});
  model.set("tokenizer.ggml.padding_token_id", 0xFFFFFFFFU);
  model.set("tokenizer.chat_template", "{{ x }}");
  write();
  EXPECT_EQ(json("tokenizer.json")["model"]["merges"],
            Json::parse(R"([["b", "a"], ["a", "b"], ["ab", "a"], ["a", "ba"]])"));
  EXPECT_EQ(json("tokenizer_config.json")["chat_template"], "{{ x }}");
  EXPECT_EQ(json("config.json")["pad_token_id"], nullptr);
  EXPECT_EQ(json("generation_config.json")["eos_token_id"], 2);
}

TEST_F(Hf, RefusesByNameWhatHasNoRule) {
  const auto refuses = [&](const std::string& named, const std::function<void()>& change) {
    start("llama");
    change();
    expect_refusal(named);
  };
  refuses("mamba", [&] { model.set("general.architecture", "mamba"); });
  refuses("blk.0.attn_sinks.weight", [&] { add("blk.0.attn_sinks.weight", {2}); });
  refuses("blk.0.ffn_up.weight", [&] { model.tensors.erase("blk.0.ffn_up.weight"); });
  refuses("blk.0.attn_k.bias", [&] { add("blk.0.attn_q.bias", {8}); });
  refuses("llama.logit_scale", [&] { model.set("llama.logit_scale", 2.0F); });
  refuses("llama.rope.dimension_count", [&] { model.set("llama.rope.dimension_count", 2U); });
  refuses("rotated", [&] { model.set("prism.hadamard.block", 1U); });
  refuses("jais", [&] {
    model.set("tokenizer.ggml.model", "gpt2");
    model.set("tokenizer.ggml.pre", "jais");
    model.set("tokenizer.ggml.tokens", std::vector<std::string>{"a"});
  });
}

}  // namespace
}  // namespace gguf64::testing
