#include "export/spared.hpp"

#include <algorithm>
#include <array>

namespace gguf64 {
namespace {

/// A name with any of these in it is left alone by llama-quantize (src/llama-quant.cpp).
constexpr std::array<std::string_view, 33> kSparedParts{
    // Norms, expert routers, and Gemma 3n's small projections
    "_norm.weight", "ffn_gate_inp.weight", "altup", "laurel", "per_layer_model_proj",
    // Position and token-type embeddings
    "position_embd", "token_types.weight", "attn_rel_b.weight", "sam.pos_embd", ".rel_pos",
    // Convolution kernels, and audio codebooks
    "ssm_conv1d", "shortconv.conv.weight", "sam.neck.", "sam.net_", ".patch_embd", ".patch_merger", "a.rvq.codebook",
    "mm.a.code_embd",
    // RWKV's small matrices
    "time_mix_first.weight", "time_mix_w0.weight", "time_mix_w1.weight", "time_mix_w2.weight", "time_mix_v0.weight",
    "time_mix_v1.weight", "time_mix_v2.weight", "time_mix_a0.weight", "time_mix_a1.weight", "time_mix_a2.weight",
    "time_mix_g1.weight", "time_mix_g2.weight", "time_mix_decay_w1.weight", "time_mix_decay_w2.weight",
    "time_mix_lerp_fused.weight"};

bool is_matrix(const Tensor& tensor) { return trimmed(tensor.shape).size() > 1; }

}  // namespace

bool must_be_f32(const Tensor& tensor) {
  const std::string& name = tensor.name;
  // Such as the experts' biases, or Mamba's blk.0.ssm_a. A name without a dot is not llama.cpp's at all.
  const bool other_parameter = name.find('.') != std::string::npos && !name.ends_with("weight");
  return !is_matrix(tensor) || other_parameter ||
         std::ranges::any_of(kSparedParts, [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

bool has_narrow_matrices(const Model& model) {
  return std::ranges::any_of(model.tensors(), [](const Tensor& tensor) {
    return is_matrix(tensor) && tensor.known_type != Type::F32 && (!tensor.known_type || has_f32_values(tensor.type()));
  });
}

}  // namespace gguf64
