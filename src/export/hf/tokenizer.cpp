#include "export/hf/tokenizer.hpp"

#include <algorithm>

#include "export/hf/merges.hpp"
#include "export/hf/source.hpp"

namespace gguf64::hf {
namespace {

using enum Token::Kind;

/// How a byte-level BPE cuts text before it merges.
struct PreTokenizer {
  std::string_view names;    ///< Its values of tokenizer.ggml.pre.
  std::string_view pattern;  ///< Empty for GPT-2's.
  bool isolates_digits = false;
  bool takes_whole_words = false;  ///< A word that is a token needs no merges.
  bool adds_bos = false;
};

#define GGUF64_CONTRACTION R"((?i:'s|'t|'re|'ve|'m|'ll|'d))"
#define GGUF64_WORD GGUF64_CONTRACTION R"(|[^\r\n\p{L}\p{N}]?\p{L}+)"
#define GGUF64_SPACES R"(|\s*[\r\n]+|\s+(?!\S)|\s+)"
constexpr std::string_view kLlama3Pattern = GGUF64_WORD R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*)" GGUF64_SPACES;
constexpr std::string_view kQwen2Pattern = GGUF64_WORD R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)" GGUF64_SPACES;
// llama.cpp tells upper from lower case in ASCII only.
#define GGUF64_UPPER R"([\p{L}&&[^a-z]])"
#define GGUF64_LOWER R"([\p{L}&&[^A-Z]])"
#define GGUF64_CASED_WORD(suffix)                                  \
  R"([^\r\n\p{L}\p{N}]?)" GGUF64_UPPER "*" GGUF64_LOWER "+" suffix \
  "|"                                                              \
  R"([^\r\n\p{L}\p{N}]?)" GGUF64_UPPER "+" GGUF64_LOWER "*" suffix
constexpr std::string_view kTekkenPattern = GGUF64_CASED_WORD("") R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" GGUF64_SPACES;
constexpr std::string_view kGpt4oPattern =
    GGUF64_CASED_WORD(GGUF64_CONTRACTION "?") R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" GGUF64_SPACES;

constexpr std::array kPreTokenizers{
    PreTokenizer{"gpt-2 phi-2", ""},
    PreTokenizer{.names = "smollm starcoder refact", .pattern = "", .isolates_digits = true},
    PreTokenizer{
        .names = "llama-bpe llama3 llama-v3", .pattern = kLlama3Pattern, .takes_whole_words = true, .adds_bos = true},
    PreTokenizer{"dbrx smaug-bpe", kLlama3Pattern},
    PreTokenizer{"qwen2 deepseek-r1-qwen", kQwen2Pattern},
    PreTokenizer{.names = "tekken", .pattern = kTekkenPattern, .takes_whole_words = true, .adds_bos = true},
    PreTokenizer{"gpt-4o", kGpt4oPattern}};

const PreTokenizer& pre_tokenizer_of(const Vocabulary& vocabulary) {
  const std::string_view name = vocabulary.text("pre");
  for (const PreTokenizer& known : kPreTokenizers) {
    if (std::ranges::count(split(known.names, ' '), name) > 0) return known;
  }
  vocabulary.refuse(name.empty() ? "a BPE tokenizer without the key 'tokenizer.ggml.pre'"
                                 : "the pre-tokenizer '" + std::string(name) + "'");
}

Json sequence(const char* of, const Json& steps) { return {{"type", "Sequence"}, {of, steps}}; }

Json replacement(const char* from, const char* to) {
  return {{"type", "Replace"}, {"pattern", {{"String", from}}}, {"content", to}};
}

Json byte_level_steps(const PreTokenizer& rule) {
  const Json bytes{
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}, {"use_regex", rule.pattern.empty()}};
  Json steps = Json::array();
  if (rule.isolates_digits) steps.push_back({{"type", "Digits"}, {"individual_digits", true}});
  if (!rule.pattern.empty())
    steps.push_back(
        {{"type", "Split"}, {"pattern", {{"Regex", rule.pattern}}}, {"behavior", "Isolated"}, {"invert", false}});
  steps.push_back(bytes);
  return {{"normalizer", nullptr},
          {"pre_tokenizer", sequence("pretokenizers", steps)},
          {"decoder", bytes},
          {"model", {{"ignore_merges", rule.takes_whole_words}}}};
}

Json sentencepiece_steps(const Vocabulary& vocabulary) {
  Json normalizers = Json::array({replacement(" ", "▁")});
  Json decoders = Json::array({replacement("▁", " "), {{"type", "ByteFallback"}}, {{"type", "Fuse"}}});
  if (vocabulary.flag("add_space_prefix", true)) {
    normalizers.push_back({{"type", "Prepend"}, {"prepend", "▁"}});
    decoders.push_back({{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  }
  Json model{{"byte_fallback", true}, {"fuse_unk", true}};
  if (const auto unknown = vocabulary.id_of("unknown")) model["unk_token"] = vocabulary.tokens()[*unknown].text;
  return {{"normalizer", sequence("normalizers", normalizers)},
          {"pre_tokenizer", nullptr},
          {"decoder", sequence("decoders", decoders)},
          {"model", model}};
}

/// Without the unused tokens at the end, which only pad the vocabulary to the embeddings' size.
TokenIds ids_of(const Vocabulary& vocabulary) {
  std::span tokens(vocabulary.tokens());
  while (!tokens.empty() && tokens.back().kind == kUnused) tokens = tokens.first(tokens.size() - 1);
  TokenIds ids;
  for (const Token& token : tokens) {
    if (!ids.emplace(token.text, ids.size()).second)
      vocabulary.refuse("the repeated token '" + std::string(token.text) + "'");
  }
  return ids;
}

Json added_tokens(const Vocabulary& vocabulary) {
  // Phi-3's markers swallow the spaces after them. Only the model's name says so.
  const std::string name = lower_case(vocabulary.metadata().find_string("general.name").value_or(""));
  const bool is_phi3 = name.find("phi-3") != std::string::npos || name.find("phi3") != std::string::npos;
  Json added = Json::array();
  for (u64 id = 0; id < vocabulary.tokens().size(); ++id) {
    const auto [text, kind, score] = vocabulary.tokens()[id];
    if (kind != kControl && kind != kUnknown && kind != kUserDefined) continue;
    const bool strips = is_phi3 && text != "<unk>" && text != "<s>" && text != "<|endoftext|>";
    added.push_back({{"id", id},
                     {"content", text},
                     {"special", kind != kUserDefined},
                     {"rstrip", strips},
                     {"lstrip", false},
                     {"single_word", false},
                     {"normalized", false}});
  }
  return added;
}

/// Puts the tokens that start and end a text around each sequence.
Json post_processor(const Vocabulary& vocabulary, std::optional<u64> start, std::optional<u64> end) {
  Json processor{{"type", "TemplateProcessing"}, {"special_tokens", Json::object()}};
  const auto mark = [&](std::optional<u64> id, int segment) {
    if (!id) return;
    const std::string_view text = vocabulary.tokens()[*id].text;
    processor["pair"].push_back({{"SpecialToken", {{"id", text}, {"type_id", segment}}}});
    processor["special_tokens"][text] = {{"id", text}, {"ids", {*id}}, {"tokens", {text}}};
  };
  for (const int segment : {0, 1}) {
    mark(start, segment);
    processor["pair"].push_back({{"Sequence", {{"id", segment == 0 ? "A" : "B"}, {"type_id", segment}}}});
    mark(end, segment);
    if (segment == 0) processor["single"] = processor["pair"];
  }
  return processor;
}

Json tokenizer_of(const Vocabulary& vocabulary) {
  const bool by_scores = vocabulary.is_sentencepiece();
  if (!by_scores && vocabulary.text("model") != "gpt2")
    vocabulary.refuse("the tokenizer '" + std::string(vocabulary.text("model")) + "'");
  Json tokenizer = by_scores ? sentencepiece_steps(vocabulary) : byte_level_steps(pre_tokenizer_of(vocabulary));
  const bool adds_bos = vocabulary.flag("add_bos_token", by_scores || pre_tokenizer_of(vocabulary).adds_bos);
  const bool adds_eos = vocabulary.flag("add_eos_token", false);
  const TokenIds ids = ids_of(vocabulary);
  tokenizer["version"] = "1.0";
  tokenizer["added_tokens"] = added_tokens(vocabulary);
  tokenizer["post_processor"] = post_processor(vocabulary, adds_bos ? vocabulary.id_of("bos") : std::nullopt,
                                               adds_eos ? vocabulary.id_of("eos") : std::nullopt);
  Json& model = tokenizer["model"];
  model["type"] = "BPE";
  model["merges"] = by_scores ? merges_from_scores(vocabulary, ids) : stored_merges(vocabulary, ids);
  for (const auto& [text, id] : ids) model["vocab"][text] = id;
  return tokenizer;
}

/// One template, or a list where the model has named ones.
Json chat_templates(const Metadata& metadata) {
  constexpr std::string_view kKey = "tokenizer.chat_template";
  Json templates = Json::array();
  for (const Metadata::Entry& entry : metadata.entries()) {
    const auto text = entry.value().as_string();
    if (!text || !entry.key.starts_with(kKey)) continue;
    templates.push_back(
        {{"name", entry.key == kKey ? "default" : entry.key.substr(kKey.size() + 1)}, {"template", *text}});
  }
  return templates.size() == 1 && templates[0]["name"] == "default" ? templates[0]["template"] : templates;
}

Json config_of(const Vocabulary& vocabulary, u64 context_length) {
  // A family's own class would rebuild the steps in its own way.
  Json config{{"tokenizer_class", "PreTrainedTokenizerFast"},
              {"model_input_names", Json::array({"input_ids", "attention_mask"})},
              {"model_max_length", context_length},
              {"clean_up_tokenization_spaces", false}};
  for (const auto& [role, key] :
       {std::make_pair("bos", "bos_token"), {"eos", "eos_token"}, {"unknown", "unk_token"}, {"padding", "pad_token"}}) {
    const auto id = vocabulary.id_of(role);
    config[key] = id ? Json(vocabulary.tokens()[*id].text) : Json();
  }
  // transformers 5 gives every qwen2 model Qwen's steps, unless its tokenizer names a class in this way.
  if (vocabulary.metadata().find_string("general.architecture") == "qwen2" &&
      (vocabulary.is_sentencepiece() || pre_tokenizer_of(vocabulary).pattern != kQwen2Pattern)) {
    config["auto_map"]["AutoTokenizer"] = {nullptr, "tokenization_utils_fast.PreTrainedTokenizerFast"};
  }
  if (const Json templates = chat_templates(vocabulary.metadata()); !templates.empty())
    config["chat_template"] = templates;
  return config;
}

}  // namespace

TokenizerFiles tokenizer_files(const Vocabulary& vocabulary, u64 context_length) {
  try {
    return {tokenizer_of(vocabulary).dump() + '\n', config_of(vocabulary, context_length).dump(2) + '\n'};
  } catch (const Json::type_error&) {
    vocabulary.refuse("a token or a chat template that is not UTF-8");
  }
}

}  // namespace gguf64::hf
