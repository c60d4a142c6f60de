#include "export/hf/tokenizer.hpp"

#include <fmt/format.h>

#include "export/hf/merges.hpp"
#include "export/hf/pre_tokenizers.hpp"
#include "export/hf/source.hpp"
#include "text/json.hpp"

namespace gguf64::hf {
namespace {

using enum Token::Kind;

/// transformers 5 gives every qwen2 model Qwen's steps, unless its tokenizer names a class of its own. That class is
/// loaded only under trust_remote_code=True, but must then be there.
constexpr const char* kPlainClass = "tokenization_plain.PlainTokenizer";
constexpr const char* kPlainClassFile = "tokenization_plain.py";
constexpr const char* kPlainClassSource = R"(from transformers import PreTrainedTokenizerFast


class PlainTokenizer(PreTrainedTokenizerFast):
    """Follows tokenizer.json, which the class of the model's family would override."""
)";

bool needs_plain_class(const Vocabulary& vocabulary) {
  return vocabulary.model().architecture() == "qwen2" &&
         (vocabulary.is_sentencepiece() || !pre_tokenizer_of(vocabulary).is_qwens);
}

Json sequence(const char* of, const Json& steps) { return {{"type", "Sequence"}, {of, steps}}; }

Json replacement(const char* from, const char* to) {
  return {{"type", "Replace"}, {"pattern", {{"String", from}}}, {"content", to}};
}

Json byte_level_steps(const Vocabulary& vocabulary) {
  const PreTokenizer& rule = pre_tokenizer_of(vocabulary);
  const Json bytes{
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}, {"use_regex", rule.pattern.empty()}};
  Json steps = Json::array();
  if (rule.isolates_digits) steps.push_back({{"type", "Digits"}, {"individual_digits", true}});
  if (!rule.pattern.empty())
    steps.push_back(
        {{"type", "Split"}, {"pattern", {{"Regex", rule.pattern}}}, {"behavior", "Isolated"}, {"invert", false}});
  steps.push_back(bytes);
  return {{"normalizer", vocabulary.flag("normalizer.nfc", rule.is_qwens) ? Json{{"type", "NFC"}} : Json()},
          {"pre_tokenizer", sequence("pretokenizers", steps)},
          {"decoder", bytes},
          {"model", {{"ignore_merges", rule.takes_whole_words}}}};
}

Json sentencepiece_steps(const Vocabulary& vocabulary) {
  Json normalizers = Json::array();
  if (vocabulary.flag("normalizer.nfc", false)) normalizers.push_back({{"type", "NFC"}});
  Json pre_tokenizer;
  Json decoders = Json::array({replacement("▁", " "), {{"type", "ByteFallback"}}, {{"type", "Fuse"}}});
  bool adds_space = vocabulary.flag("add_space_prefix", true);
  if (const std::string_view scheme = vocabulary.text("metaspace.prepend_scheme"); !scheme.empty()) {
    if (!has_word("always first never", scheme)) vocabulary.refuse("the prepend scheme '" + std::string(scheme) + "'");
    pre_tokenizer = {{"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}, {"split", false}};
    adds_space = scheme != "never";
  } else {
    normalizers.push_back(replacement(" ", "▁"));
    if (adds_space) normalizers.push_back({{"type", "Prepend"}, {"prepend", "▁"}});
  }
  if (adds_space) decoders.push_back({{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  Json model{{"byte_fallback", true}, {"fuse_unk", true}};
  if (const auto unknown = vocabulary.id_of("unknown")) model["unk_token"] = vocabulary.tokens()[*unknown].text;
  return {{"normalizer", sequence("normalizers", normalizers)},
          {"pre_tokenizer", pre_tokenizer},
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
  const bool is_phi3 = name.contains("phi-3") || name.contains("phi3");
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

std::string with_tables(Json tokenizer, const Vocabulary& vocabulary, const TokenIds& ids) {
  std::string text;
  json::Writer out([&](std::string_view piece) { text += piece; }, json::exact_text);
  const auto write_members = [&](const Json& object) {
    for (const auto& [key, value] : object.items()) out.member(key, value);
  };
  const Json model = std::move(tokenizer["model"]);
  tokenizer.erase("model");
  out.object([&] {
    write_members(tokenizer);
    out.key("model").object([&] {
      write_members(model);
      out.key("vocab").object([&] {
        for (u64 id = 0; id < ids.size(); ++id) out.member(vocabulary.tokens()[id].text, id);
      });
      out.key("merges").array([&] {
        for (const Merge& merge : merges_of(vocabulary, ids)) out.value(merge);
      });
    });
  });
  text += '\n';
  return text;
}

std::string tokenizer_of(const Vocabulary& vocabulary) {
  const bool by_scores = vocabulary.is_sentencepiece();
  if (!by_scores && vocabulary.text("model") != "gpt2")
    vocabulary.refuse("the tokenizer '" + std::string(vocabulary.text("model")) + "'");
  Json tokenizer = by_scores ? sentencepiece_steps(vocabulary) : byte_level_steps(vocabulary);
  const bool adds_bos = vocabulary.flag("add_bos_token", by_scores || pre_tokenizer_of(vocabulary).adds_bos);
  const bool adds_eos = vocabulary.flag("add_eos_token", false);
  const TokenIds ids = ids_of(vocabulary);
  tokenizer["version"] = "1.0";
  tokenizer["added_tokens"] = added_tokens(vocabulary);
  tokenizer["post_processor"] = post_processor(vocabulary, adds_bos ? vocabulary.id_of("bos") : std::nullopt,
                                               adds_eos ? vocabulary.id_of("eos") : std::nullopt);
  tokenizer["model"]["type"] = "BPE";
  return with_tables(std::move(tokenizer), vocabulary, ids);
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
  if (needs_plain_class(vocabulary)) config["auto_map"]["AutoTokenizer"] = {nullptr, kPlainClass};
  if (const Json templates = chat_templates(vocabulary.metadata()); !templates.empty())
    config["chat_template"] = templates;
  return config;
}

}  // namespace

std::map<std::string, std::string> tokenizer_files(const Vocabulary& vocabulary, u64 context_length) {
  try {
    std::map<std::string, std::string> files;
    files["tokenizer.json"] = tokenizer_of(vocabulary);
    files["tokenizer_config.json"] = config_of(vocabulary, context_length).dump(2) + '\n';
    if (needs_plain_class(vocabulary)) files[kPlainClassFile] = kPlainClassSource;
    return files;
  } catch (const Json::type_error&) {
    vocabulary.refuse("a token or a chat template that is not UTF-8");
  }
}

}  // namespace gguf64::hf
