#include "export/spared.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "gguf/selection.hpp"

namespace gguf64 {
namespace {

struct SparedNames {
  std::string_view architectures;  ///< Empty for all.
  std::string_view patterns;       ///< Shell globs. Both lists are separated by spaces.
};

/// The matrices that llama.cpp 1.0 never quantizes (src/llama-quant.cpp), or that its converter writes as F32.
constexpr auto kSparedNames = std::to_array<SparedNames>({
    // Norms, routers, gates, and small projections
    {"", "*_norm.weight* *ffn_gate_inp.weight* *ffn_gate_inp_shexp.weight* *ffn_gate_tid2eid.weight*"},
    {"",
     "*engram_gate.weight* *altup* *laurel* *per_layer_model_proj* *indexer.[kq]_proj.weight* *indexer.proj.weight"},
    // Position and token-type embeddings
    {"", "*position_embd* *token_types.weight* *attn_rel_b.weight* *sam.pos_embd* *.rel_pos*"},
    // Convolutions, and audio codebooks
    {"", "*ssm_conv1d* *shortconv.conv.weight* *conv2d_spatial.weight* *conv_dw* a.conv1d.* *sam.neck.* *sam.net_*"},
    {"", "*.patch_embd* *.patch_merger* *a.rvq.codebook* *mm.a.code_embd* a.gen.wav.quant.*"},
    // RWKV's small matrices
    {"", "*time_mix_[wva][012].weight* *time_mix_g[12].weight* *time_mix_decay_w[12].weight*"},
    {"", "*time_mix_first.weight* *time_mix_lerp_fused.weight*"},
    {"glm5-next", "*indexer_compressor_gate* *indexer_compressor_ape* *ssm_[fg]_[ab].weight* *ssm_beta.weight*"},
    {"glm5-next", "*attn_kv_a_mqa.weight* *attn_[kv]_b.weight*"},
    {"glm5-next kimi-k31", "*indexer.attn_q_b* *indexer.attn_k* *indexer.proj*"},
    {"glm5-next metis16 xing4_0", "*hc_*"},
    {"inkling2 inkling2_loop", "*_conv.weight* *_clip.weight* *_res_query.weight* *attn_rel_bias.weight* *.loop_*"},
    {"limite", "*attn_gate.weight* *attn_ve_gate.weight* *mudd_*"},
    {"metis16", "*stream_embd* *attn_pass_lora* *ffn_exp_embd* depth_mem_* cont_*"},
    {"vllm-decision2", "decision.*"},
    {"wavtokenizer-dec", "posnet.*.norm[12].weight"},
    {"zaya1", "*ffn_router_* *cca_conv_grp*"},
});

bool is_matrix(const Tensor& tensor) { return trimmed(tensor.shape).size() > 1; }

/// Such as the experts' biases, or Mamba's blk.0.ssm_a. A name without a dot is not llama.cpp's at all.
bool is_other_parameter(std::string_view name) {
  const bool is_weight = name.ends_with("weight") || name.ends_with(".lora_a") || name.ends_with(".lora_b");
  return !is_weight && name.contains('.');
}

class Rules {
 public:
  explicit Rules(const Model& model)
      : has_convolutions_(model.architecture() == "clip" || model.architecture() == "wavtokenizer-dec") {
    f32_is_deliberate_ = std::ranges::any_of(
        model.tensors(), [&](const Tensor& tensor) { return is_narrow_matrix(tensor) && !is_kernel(tensor); });
    for (const SparedNames& row : kSparedNames) {
      if (!row.architectures.empty() && !has_word(row.architectures, model.architecture())) continue;
      for (const std::string_view pattern : split(row.patterns, ' ')) patterns_.emplace_back(pattern);
    }
  }

  [[nodiscard]] Type type_for(const Product& product) const {
    const Tensor& tensor = product.origin();
    const Type stored = tensor.type();
    const Type wanted = product.type;
    if (is_integer(stored) || (stored == Type::F64 && wanted == Type::F64)) return stored;
    if (is_kernel(tensor)) return kernel_type(tensor, wanted);
    if (must_be_f32(tensor)) return Type::F32;
    // Gemma's projectors transpose this one, which blocks do not survive.
    const bool transposed = has_convolutions_ && tensor.name.ends_with("input_projection.weight");
    if (product.has_whole_rows() && !(transposed && is_block(wanted))) return wanted;
    return is_quantized(stored) || !tensor.ingredients.empty() ? Type::F32 : stored;
  }

 private:
  static bool is_narrow_matrix(const Tensor& tensor) {
    const bool narrow = !tensor.known_type || (has_f32_values(tensor.type()) && tensor.type() != Type::F32);
    return narrow && is_matrix(tensor);
  }

  [[nodiscard]] bool is_kernel(const Tensor& tensor) const {
    const bool stack_of_experts = tensor.name.contains("_exps.");
    return has_convolutions_ && tensor.shape.size() >= 3 && !stack_of_experts && !is_other_parameter(tensor.name);
  }

  /// Each of ggml's convolutions takes F16 or F32 or both, and only the stored type says which this one meets. The
  /// usual 1-D one takes F16 alone.
  static Type kernel_type(const Tensor& tensor, Type wanted) {
    if (tensor.type() == Type::F16 || tensor.type() == Type::F32) return tensor.type();
    const bool one_dimensional = tensor.shape.size() == 3;
    return one_dimensional || wanted == Type::F16 ? Type::F16 : Type::F32;
  }

  [[nodiscard]] bool must_be_f32(const Tensor& tensor) const {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), tensor.name.c_str(), 0) == 0;
    };
    return !is_matrix(tensor) || is_other_parameter(tensor.name) ||
           (tensor.type() == Type::F32 && f32_is_deliberate_) || std::ranges::any_of(patterns_, matches);
  }

  bool has_convolutions_;
  bool f32_is_deliberate_ = false;  ///< Other matrices are narrower, so the converter chose F32 for those that have it.
  std::vector<std::string> patterns_;
};

/// Layers repeat, so each kind of tensor is listed once.
std::string kinds_text(const std::vector<std::string_view>& names) {
  constexpr u64 kShown = 12;
  std::set<std::string> kinds;
  for (const std::string_view name : names) kinds.insert(without_layer(name));
  const bool too_many = kinds.size() > kShown;
  if (too_many) kinds.erase(std::next(kinds.begin(), kShown), kinds.end());
  return fmt::format("{}{}", fmt::join(kinds, ", "), too_many ? ", ..." : "");
}

}  // namespace

void spare_for_llama_cpp(const Model& model, std::vector<Product>& products, Observer& observer) {
  if (std::erase_if(products, [](const Product& product) { return product.name == kHeadInputScale; }) > 0) {
    observer.note(fmt::format("left out {}, which llama.cpp refuses once the head is converted", kHeadInputScale));
  }
  const Rules rules(model);
  std::map<Type, std::vector<std::string_view>> spared;
  for (Product& product : products) {
    const Type needed = rules.type_for(product);
    if (needed != product.type) spared[needed].push_back(product.name);
    product.type = needed;
  }
  for (const auto& [type, names] : spared) {
    observer.note(fmt::format("spared {}, written as {} for llama.cpp: {}", counted(names.size(), "tensor"),
                              name_of(type), kinds_text(names)));
  }
}

}  // namespace gguf64
