#include "export/hf/pre_tokenizers.hpp"

namespace gguf64::hf {
namespace {

#define GGUF64_CONTRACTION R"((?i:'s|'t|'re|'ve|'m|'ll|'d))"
#define GGUF64_LEAD R"([^\r\n\p{L}\p{N}]?)"
#define GGUF64_WORD GGUF64_CONTRACTION "|" GGUF64_LEAD R"(\p{L}+)"
#define GGUF64_SPACES R"(|\s*[\r\n]+|\s+(?!\S)|\s+)"
constexpr std::string_view kLlama3Pattern = GGUF64_WORD R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*)" GGUF64_SPACES;
constexpr std::string_view kQwen2Pattern = GGUF64_WORD R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)" GGUF64_SPACES;

// Letters without case, and combining marks, count as both.
#define GGUF64_UPPER R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])"
#define GGUF64_LOWER R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])"
#define GGUF64_CASED_WORD(suffix) \
  GGUF64_LEAD GGUF64_UPPER "*" GGUF64_LOWER "+" suffix "|" GGUF64_LEAD GGUF64_UPPER "+" GGUF64_LOWER "*" suffix
constexpr std::string_view kTekkenPattern = GGUF64_CASED_WORD("") R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" GGUF64_SPACES;
constexpr std::string_view kGpt4oPattern =
    GGUF64_CASED_WORD(GGUF64_CONTRACTION "?") R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" GGUF64_SPACES;

constexpr auto kPreTokenizers = std::to_array<PreTokenizer>({
    {.names = "gpt-2 phi-2"},
    {.names = "smollm starcoder refact", .isolates_digits = true},
    {.names = "llama-bpe llama3 llama-v3", .pattern = kLlama3Pattern, .takes_whole_words = true, .adds_bos = true},
    {.names = "dbrx smaug-bpe", .pattern = kLlama3Pattern},
    {.names = "qwen2 deepseek-r1-qwen", .pattern = kQwen2Pattern, .is_qwens = true},
    {.names = "tekken pixtral", .pattern = kTekkenPattern, .takes_whole_words = true, .adds_bos = true},
    {.names = "gpt-4o llama4", .pattern = kGpt4oPattern},
});

}  // namespace

const PreTokenizer& pre_tokenizer_of(const Vocabulary& vocabulary) {
  const std::string_view name = vocabulary.text("pre");
  for (const PreTokenizer& known : kPreTokenizers) {
    if (has_word(known.names, name)) return known;
  }
  vocabulary.refuse(name.empty() ? "a BPE tokenizer without the key 'tokenizer.ggml.pre'"
                                 : "the pre-tokenizer '" + std::string(name) + "'");
}

}  // namespace gguf64::hf
