#include "export/hf/architectures.hpp"

namespace gguf64::hf {
namespace {

using enum Transform;
using TensorRules = std::vector<TensorRule>;
using ConfigRules = std::vector<ConfigRule>;

template <class Rule>
std::vector<Rule> operator+(std::vector<Rule> rules, const std::vector<Rule>& more) {
  rules.append_range(more);
  return rules;
}

// Tensors.

TensorRules frame(Transform norms = kNone) {
  return {{"token_embd", "model.embed_tokens"},
          {"output_norm", "model.norm", norms},
          {"blk.{0}.attn_norm", "model.layers.{0}.input_layernorm", norms}};
}

TensorRules llama_frame() {
  return frame() + TensorRules{{"blk.{0}.ffn_norm", "model.layers.{0}.post_attention_layernorm"}};
}

TensorRules gemma_frame() {
  return frame(kSubtractOne) +
         TensorRules{{"blk.{0}.post_attention_norm", "model.layers.{0}.post_attention_layernorm", kSubtractOne},
                     {"blk.{0}.ffn_norm", "model.layers.{0}.pre_feedforward_layernorm", kSubtractOne},
                     {"blk.{0}.post_ffw_norm", "model.layers.{0}.post_feedforward_layernorm", kSubtractOne}};
}

TensorRules attention(bool paired = false, std::string_view bias = kNoBias) {
  return {{"blk.{0}.attn_q", "model.layers.{0}.self_attn.q_proj", paired ? kUnpairQueries : kNone, bias},
          {"blk.{0}.attn_k", "model.layers.{0}.self_attn.k_proj", paired ? kUnpairKeys : kNone, bias},
          {"blk.{0}.attn_v", "model.layers.{0}.self_attn.v_proj", kNone, bias},
          {"blk.{0}.attn_output", "model.layers.{0}.self_attn.o_proj", kNone, bias == kAlwaysBias ? kNoBias : bias}};
}

TensorRules head_norms(Transform transform = kNone) {
  return {{"blk.{0}.attn_q_norm", "model.layers.{0}.self_attn.q_norm", transform},
          {"blk.{0}.attn_k_norm", "model.layers.{0}.self_attn.k_norm", transform}};
}

TensorRules gated_mlp(std::string_view bias = kNoBias) {
  return {{"blk.{0}.ffn_gate", "model.layers.{0}.mlp.gate_proj", kNone, bias},
          {"blk.{0}.ffn_up", "model.layers.{0}.mlp.up_proj", kNone, bias},
          {"blk.{0}.ffn_down", "model.layers.{0}.mlp.down_proj", kNone, bias}};
}

TensorRules mixtral_experts() {
  return {{"blk.{0}.ffn_gate_inp", "model.layers.{0}.block_sparse_moe.gate"},
          {"blk.{0}.ffn_gate_exps", "model.layers.{0}.block_sparse_moe.experts.{1}.w1", kSplitExperts},
          {"blk.{0}.ffn_down_exps", "model.layers.{0}.block_sparse_moe.experts.{1}.w2", kSplitExperts},
          {"blk.{0}.ffn_up_exps", "model.layers.{0}.block_sparse_moe.experts.{1}.w3", kSplitExperts}};
}

TensorRules qwen_experts() {
  return {{"blk.{0}.ffn_gate_inp", "model.layers.{0}.mlp.gate"},
          {"blk.{0}.ffn_gate_exps", "model.layers.{0}.mlp.experts.{1}.gate_proj", kSplitExperts},
          {"blk.{0}.ffn_down_exps", "model.layers.{0}.mlp.experts.{1}.down_proj", kSplitExperts},
          {"blk.{0}.ffn_up_exps", "model.layers.{0}.mlp.experts.{1}.up_proj", kSplitExperts}};
}

TensorRules phi3_layers() {
  return {{"blk.{0}.attn_qkv", "model.layers.{0}.self_attn.qkv_proj"},
          {"blk.{0}.attn_output", "model.layers.{0}.self_attn.o_proj"},
          {"blk.{0}.ffn_up", "model.layers.{0}.mlp.gate_up_proj"},
          {"blk.{0}.ffn_down", "model.layers.{0}.mlp.down_proj"}};
}

TensorRules gpt2_tensors() {
  return {{"token_embd", "transformer.wte"},
          {"position_embd", "transformer.wpe"},
          {"output_norm", "transformer.ln_f", kNone, kAlwaysBias},
          {"blk.{0}.attn_norm", "transformer.h.{0}.ln_1", kNone, kAlwaysBias},
          {"blk.{0}.attn_qkv", "transformer.h.{0}.attn.c_attn", kTranspose, kAlwaysBias},
          {"blk.{0}.attn_output", "transformer.h.{0}.attn.c_proj", kTranspose, kAlwaysBias},
          {"blk.{0}.ffn_norm", "transformer.h.{0}.ln_2", kNone, kAlwaysBias},
          {"blk.{0}.ffn_up", "transformer.h.{0}.mlp.c_fc", kTranspose, kAlwaysBias},
          {"blk.{0}.ffn_down", "transformer.h.{0}.mlp.c_proj", kTranspose, kAlwaysBias}};
}

// Config. The fallbacks are llama.cpp's.

ConfigRules sizes() {
  return {{"hidden_size", "embedding_length"},           {"intermediate_size", "feed_forward_length"},
          {"num_hidden_layers", "block_count"},          {"num_attention_heads", "attention.head_count"},
          {"max_position_embeddings", "context_length"}, {"rms_norm_eps", "attention.layer_norm_rms_epsilon"}};
}

ConfigRules llama_config() { return sizes() + ConfigRules{{"hidden_act", "", R"("silu")"}}; }

ConfigRules mixtral_config() {
  return llama_config() + ConfigRules{{"num_local_experts", "expert_count"},
                                      {"num_experts_per_tok", "expert_used_count"},
                                      {"sliding_window", "", "null"}};
}

ConfigRules qwen_config() { return llama_config() + ConfigRules{{"use_sliding_window", "", "false"}}; }

ConfigRules qwen_moe_config() {
  return qwen_config() + ConfigRules{{"num_experts", "expert_count"},
                                     {"num_experts_per_tok", "expert_used_count"},
                                     {"moe_intermediate_size", "expert_feed_forward_length"},
                                     {"norm_topk_prob", "", "true"}};
}

ConfigRules gemma_config(std::string_view window, std::string_view final_cap) {
  return sizes() + ConfigRules{{"hidden_activation", "", R"("gelu_pytorch_tanh")"},
                               {"sliding_window", "attention.sliding_window", window},
                               {"final_logit_softcapping", "final_logit_softcapping", final_cap}};
}

ConfigRules gpt2_config() {
  return {{"n_embd", "embedding_length"},
          {"n_inner", "feed_forward_length"},
          {"n_layer", "block_count"},
          {"n_head", "attention.head_count"},
          {"n_positions", "context_length"},
          {"layer_norm_epsilon", "attention.layer_norm_epsilon"},
          {"activation_function", "", R"("gelu_new")"}};
}

}  // namespace

const std::vector<Architecture>& architectures() {
  using enum Positions;
  // clang-format off
  static const std::vector<Architecture> table{
      {"llama", false, "llama", "LlamaForCausalLM", kRotary,
       llama_frame() + attention(true, "attention_bias") + gated_mlp("mlp_bias"), llama_config()},
      {"llama", true, "mixtral", "MixtralForCausalLM", kRotary,
       llama_frame() + attention(true) + mixtral_experts(), mixtral_config()},
      {"qwen2", false, "qwen2", "Qwen2ForCausalLM", kRotary,
       llama_frame() + attention(false, kAlwaysBias) + gated_mlp(), qwen_config()},
      {"qwen3", false, "qwen3", "Qwen3ForCausalLM", kRotary,
       llama_frame() + attention() + head_norms() + gated_mlp(), qwen_config()},
      {"qwen3moe", true, "qwen3_moe", "Qwen3MoeForCausalLM", kRotary,
       llama_frame() + attention() + head_norms() + qwen_experts(), qwen_moe_config()},
      {"gemma2", false, "gemma2", "Gemma2ForCausalLM", kRotary,
       gemma_frame() + attention() + gated_mlp(),
       gemma_config("4096", "30.0") + ConfigRules{{"attn_logit_softcapping", "attn_logit_softcapping", "50.0"}},
       Windowing{2, 46, false}},
      {"gemma3", false, "gemma3_text", "Gemma3ForCausalLM", kRotary,
       gemma_frame() + attention() + head_norms(kSubtractOne) + gated_mlp(), gemma_config("null", "null"),
       Windowing{6, 62, true}},
      {"phi3", false, "phi3", "Phi3ForCausalLM", kPartlyRotary,
       llama_frame() + phi3_layers(), llama_config() + ConfigRules{{"sliding_window", "attention.sliding_window", "null"}}},
      {"gpt2", false, "gpt2", "GPT2LMHeadModel", kLearned, gpt2_tensors(), gpt2_config()}};
  // clang-format on
  return table;
}

}  // namespace gguf64::hf
