// How each architecture's GGUF maps to transformers, as data.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64::hf {

/// What undoes the converter's change to a tensor.
enum class Transform : u8 {
  kNone,
  kUnpairQueries,  ///< The converter put each head's rows i and i + d/2 side by side.
  kUnpairKeys,     ///< The same, by the count of KV heads.
  kTranspose,      ///< Of the weight, not of its bias.
  kSubtractOne,
  kSplitExperts,  ///< Along the last axis.
};

/// Whether a rule has a bias. Any text but these is a config key that turns on all the biases that name it.
inline constexpr std::string_view kNoBias = "no";
inline constexpr std::string_view kAlwaysBias = "always";

/// Names lack ".weight" and ".bias". In them, {0} is the layer and {1} the expert.
struct TensorRule {
  std::string_view gguf;
  std::string_view hf;
  Transform transform = Transform::kNone;
  std::string_view bias = kNoBias;
};

struct ConfigRule {
  std::string_view hf;
  std::string_view gguf;         ///< After the architecture's prefix; empty for a constant.
  std::string_view otherwise{};  ///< JSON; empty if the key is required. A stored 0 counts as missing.
};

enum class Positions : u8 { kLearned, kRotary, kPartlyRotary };

/// How Gemma's attention differs.
struct Windowing {
  u64 period;           ///< Every so many layers, one sees the whole context.
  u64 layers_of_27b;    ///< That size alone scales queries by width / heads, not by the head's size.
  bool has_local_rope;  ///< Whether the other layers have a rope of their own.
};

struct Architecture {
  std::string_view gguf;
  bool has_experts;
  std::string_view model_type;
  std::string_view model_class;
  Positions positions;
  std::vector<TensorRule> tensors;
  std::vector<ConfigRule> config;
  std::optional<Windowing> windowing{};
};

const std::vector<Architecture>& architectures();

}  // namespace gguf64::hf
