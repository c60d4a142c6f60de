#include "export/hf/end_markers.hpp"

#include <algorithm>
#include <set>

namespace gguf64::hf {
namespace {

/// llama.cpp stops at these, whatever the keys say. It has `</s>` too, but that is ordinary text to Qwen and an HTML
/// tag to Gemma, so it counts only where it is typed as a marker.
constexpr auto kEnds = std::to_array<std::string_view>(
    {"<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|end_of_text|>", "<|endoftext|>", "<|im_end|>", "<|end|>", "<|return|>",
     "<|call|>", "<|calls|>", "<|flush|>", "<end_of_turn>", "<end_of_utterance>", "<eos>", "<turn|>", "<EOT>", "[EOT]",
     "[EOS]", "<｜end▁of▁sentence｜>"});

/// The originals have these as markers too, and their chat templates depend on that.
constexpr auto kStarts = std::to_array<std::string_view>({"<start_of_turn>", "<|im_start|>"});

bool is_end(std::string_view text) { return std::ranges::find(kEnds, text) != kEnds.end(); }

}  // namespace

bool is_marker(std::string_view text) { return is_end(text) || std::ranges::find(kStarts, text) != kStarts.end(); }

std::vector<u64> end_ids(const Vocabulary& vocabulary) {
  const std::vector<Token>& tokens = vocabulary.tokens();
  const auto has = [&](std::string_view text) { return std::ranges::contains(tokens, text, &Token::text); };
  // Where a tool call can end a turn, <|end|> only ends one message of several.
  const bool end_is_inside_turn = (has("<|return|>") || has("<|flush|>")) && (has("<|call|>") || has("<|calls|>"));

  std::vector<u64> ids;
  std::set<std::string_view> texts;
  const auto add = [&](std::optional<u64> id) {
    if (id && texts.insert(tokens[*id].text).second) ids.push_back(*id);
  };
  add(vocabulary.id_of("eos"));
  if (end_is_inside_turn) texts.insert("<|end|>");
  add(vocabulary.id_of("eot"));
  add(vocabulary.id_of("eom"));
  for (ItemReader listed = vocabulary.items("eos_token_ids"); const auto item = listed.next();) {  // Ollama's.
    if (item->as_unsigned() < tokens.size()) add(item->as_unsigned());
  }
  for (u64 id = 0; id < tokens.size(); ++id) {
    const bool ends_sentences = tokens[id].text == "</s>" && tokens[id].kind == Token::Kind::kControl;
    if (is_end(tokens[id].text) || ends_sentences) add(id);
  }
  return ids;
}

}  // namespace gguf64::hf
