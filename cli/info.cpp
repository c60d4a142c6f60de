#include <fmt/format.h>

#include <map>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "cli/value_text.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kWarningsShown = 10;

std::string key_report(const Model& model, const std::string& key, const Common& common, const Terminal& terminal) {
  const auto value = model.metadata().find(key);
  if (!value) throw UsageError(fmt::format("{}: has no key '{}'; leave out --key to list them", model.path(), key));
  const auto text = value->as_string();
  if (common.json || value->is_array()) return value_json(*value) + '\n';
  if (!text) return value_text(*value, kMaxSize) + '\n';
  if (!terminal.is_interactive()) return std::string(*text);
  std::string lines;
  for (const std::string_view line : split(*text, '\n')) lines += printable(line) + '\n';
  return lines;
}

std::string json_report(const Model& model, const Tensors& tensors) {
  json::Object metadata;
  for (const Metadata::Entry& entry : model.metadata().entries()) metadata.add(entry.key, value_json(entry.value()));
  const auto listed = [](const Tensor* tensor) {
    return tensor_json(*tensor)
        .add("bytes", tensor->bytes ? json::integer(*tensor->bytes) : json::kNull)
        .add("file", json::string(tensor->file->path()))
        .add("offset", json::integer(tensor->offset))
        .text();
  };
  return json::Object()
             .add("version", json::integer(model.version()))
             .add("byte_order", json::string(model.big_endian() ? "big" : "little"))
             .add("alignment", json::integer(model.alignment()))
             .add("files", json::array(model.files(), [](const InputFile& file) { return json::string(file.path()); }))
             .add("metadata", metadata.text())
             .add("tensors", json::array(tensors, listed))
             .text() +
         '\n';
}

Table metadata_table(const Metadata& metadata, const Terminal& terminal) {
  constexpr u64 kLeastForValues = 20;
  u64 key_width = 0;
  u64 type_width = 0;
  for (const Metadata::Entry& entry : metadata.entries()) {
    key_width = std::max(key_width, entry.key.size() + 2);
    type_width = std::max(type_width, type_text(entry.value()).size() + 2);
  }
  const u64 room = std::max(terminal.columns(), key_width + type_width + kLeastForValues) - key_width - type_width;
  Table table({{"key"}, {"type", false, 1}, {"value"}});
  for (const Metadata::Entry& entry : metadata.entries()) {
    table.add({entry.key, type_text(entry.value()), value_text(entry.value(), room)});
  }
  return table;
}

Table tensor_table(const Tensors& tensors) {
  Table table({{"tensor"}, {"type"}, {"shape"}, {"size", true, 1}, {"offset", true, 2}});
  for (const Tensor* tensor : tensors) {
    table.add({tensor->name, tensor->type_name(), shape_text(tensor->shape),
               tensor->bytes ? size_text(*tensor->bytes) : "?", std::to_string(tensor->offset)},
              tensor->fault ? Style::kBad : Style::kPlain);
  }
  return table;
}

Table totals_table(const Tensors& tensors) {
  struct Total {
    u64 tensors = 0;
    u64 values = 0;
    u64 bytes = 0;
  };
  std::map<std::string, Total> by_type;
  Total all;
  for (const Tensor* tensor : tensors) {
    for (Total* total : {&by_type[tensor->type_name()], &all}) {
      ++total->tensors;
      total->values += tensor->bytes ? tensor->count() : 0;
      total->bytes += tensor->bytes.value_or(0);
    }
  }
  Table table({{"type"}, {"tensors", true}, {"values", true}, {"size", true}, {"bits/value", true}});
  const auto add = [&](const std::string& name, const Total& total, Style style) {
    const double bits = 8 * static_cast<double>(total.bytes) / static_cast<double>(total.values);
    table.add({name, std::to_string(total.tensors), std::to_string(total.values), size_text(total.bytes),
               total.values == 0 ? "-" : fmt::format("{:.2f}", bits)},
              style);
  };
  for (const auto& [name, total] : by_type) add(name, total, Style::kPlain);
  add("total", all, Style::kBold);
  return table;
}

std::string text_report(const Model& model, const Tensors& tensors, const Terminal& terminal) {
  std::string text;
  for (const InputFile& file : model.files())
    text += fmt::format("{} ({})\n", printable(file.path()), size_text(file.size()));
  text += fmt::format("GGUF version {}, {}-endian, alignment {}, {}, {}\n", model.version(),
                      model.big_endian() ? "big" : "little", model.alignment(),
                      counted(model.metadata().entries().size(), "key"), counted(model.tensors().size(), "tensor"));
  if (!model.metadata().entries().empty()) text += '\n' + metadata_table(model.metadata(), terminal).text(terminal);
  if (!tensors.empty())
    text += '\n' + tensor_table(tensors).text(terminal) + '\n' + totals_table(tensors).text(terminal);
  return text;
}

void warn_of_findings(const std::vector<Finding>& findings, Console& console) {
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kWarningsShown)))
    console.warn(finding.message);
  if (findings.size() > kWarningsShown) {
    console.warn(fmt::format("and {} more; gguf64 validate --json lists them all", findings.size() - kWarningsShown));
  }
}

}  // namespace

Status run(const InfoCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  if (command.key) {
    console.print(key_report(model, *command.key, common, console.terminal()));
  } else {
    const Tensors tensors = select(model, common.selection);
    console.print(common.json ? json_report(model, tensors) : text_report(model, tensors, console.terminal()));
  }
  warn_of_findings(model.findings(), console);
  return Status::kDone;
}

}  // namespace gguf64::cli
