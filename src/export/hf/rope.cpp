#include "export/hf/rope.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "pipeline/evaluator.hpp"

namespace gguf64::hf {
namespace {

/// What each frequency is divided by.
using Divisors = std::vector<double>;

struct Rope {
  double base;
  u64 dimensions;
  u64 context;
  u64 original_context;
};

std::optional<Divisors> read_factors(Source& source, const std::string& name, const Rope& rope) {
  const Expression* tensor = source.optional_tensor(name);
  if (tensor == nullptr) return std::nullopt;
  if (tensor->count() != rope.dimensions / 2) source.refuse("the tensor '" + name + "' from that shape");
  const std::vector<float> stored = floats_of(*tensor);
  if (!std::ranges::all_of(stored, [](float factor) { return std::isfinite(factor) && factor > 0; })) {
    source.refuse("the tensor '" + name + "' with these values");
  }
  Divisors factors(stored.size());
  std::ranges::transform(stored, factors.begin(), as_written);
  return factors;
}

/// Llama 3 leaves waves that fit the original context four times, stretches those that do not fit it, and blends.
bool fits_llama3(const Divisors& factors, const Rope& rope, double original_context) {
  for (u64 i = 0; i < factors.size(); ++i) {
    const double wavelength =
        2 * std::numbers::pi * std::pow(rope.base, static_cast<double>(i) / static_cast<double>(factors.size()));
    const double kept = std::clamp((original_context / wavelength - 1) / 3, 0.0, 1.0);
    if (std::abs(((1 - kept) / factors.back() + kept) * factors[i] - 1) > 1e-4) return false;
  }
  return true;
}

Json longrope(const Divisors& short_factors, const Divisors& long_factors) {
  return {{"type", "longrope"}, {"short_factor", short_factors}, {"long_factor", long_factors}};
}

Json scaling_of_frequencies(const Divisors& factors, const Rope& rope) {
  for (u64 original = 8192; original >= 16; original /= 2) {
    if (!fits_llama3(factors, rope, static_cast<double>(original))) continue;
    return {{"rope_type", "llama3"},
            {"factor", factors.back()},
            {"low_freq_factor", 1.0},
            {"high_freq_factor", 4.0},
            {"original_max_position_embeddings", original}};
  }
  Json scaling = longrope(factors, factors);  // This form holds any factors.
  scaling.update({{"attention_factor", 1.0}, {"factor", 1.0}, {"original_max_position_embeddings", rope.context}});
  return scaling;
}

Json scaling_of_long_factors(Source& source, const Divisors& long_factors, const Rope& rope) {
  const auto short_factors = read_factors(source, "rope_factors_short.weight", rope);
  if (!short_factors) source.refuse("a model without the tensor 'rope_factors_short.weight'");
  Json scaling = longrope(*short_factors, long_factors);
  // transformers 4 takes no other field here for phi3, so this one is left out where its default is right.
  const auto original = static_cast<double>(rope.original_context);
  const double stretch = std::max(1.0, static_cast<double>(rope.context) / original);
  const double attention = source.number("rope.scaling.attn_factor", 1);
  if (std::abs(attention - std::sqrt(1 + std::log(stretch) / std::log(original))) > 1e-6)
    scaling["attention_factor"] = attention;
  return scaling;
}

Json scaling_of_keys(Source& source, const Rope& rope) {
  const Json type = source.setting("rope.scaling.type");
  const double factor = source.number("rope.scaling.factor", source.number("rope.scale_linear", 1));
  if (factor == 1 || type == "none") return nullptr;
  if (type.is_null() || type == "linear") return {{"rope_type", "linear"}, {"factor", factor}};
  if (type != "yarn") source.refuse_setting("rope.scaling.type");
  return {{"rope_type", "yarn"}, {"factor", factor}, {"original_max_position_embeddings", rope.original_context}};
}

}  // namespace

void add_rope(Source& source, Json& config) {
  const u64 context = source.count("context_length");
  const Rope rope{source.number("rope.freq_base", 10000), source.count("rope.dimension_count", source.head_size()),
                  context, source.count("rope.scaling.original_context_length", context)};
  const bool is_phi3 = source.architecture().positions == Positions::kPartlyRotary;
  if (rope.dimensions < 2 || rope.dimensions > source.head_size() ||
      (rope.dimensions < source.head_size() && !is_phi3)) {
    source.refuse_setting("rope.dimension_count");
  }
  Json scaling = scaling_of_keys(source, rope);
  // llama.cpp applies tensors of factors in these two architectures only.
  const bool takes_factors = is_phi3 || source.architecture().gguf == "llama";
  const auto factors = takes_factors
                           ? read_factors(source, is_phi3 ? "rope_factors_long.weight" : "rope_freqs.weight", rope)
                           : std::nullopt;
  if (!scaling.is_null() && (factors || is_phi3)) source.refuse_setting("rope.scaling.factor");
  if (factors)
    scaling = is_phi3 ? scaling_of_long_factors(source, *factors, rope) : scaling_of_frequencies(*factors, rope);
  if (!(is_phi3 && factors) && source.number("rope.scaling.attn_factor", 1) != 1)
    source.refuse_setting("rope.scaling.attn_factor");

  config["rope_theta"] = rope.base;
  config["rope_scaling"] = scaling;
  if (is_phi3) {
    config["original_max_position_embeddings"] = rope.original_context;
    config["partial_rotary_factor"] = static_cast<double>(rope.dimensions) / static_cast<double>(source.head_size());
  }
}

}  // namespace gguf64::hf
