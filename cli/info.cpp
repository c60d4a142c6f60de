#include <fmt/format.h>

#include <map>

#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/json_report.hpp"
#include "cli/table.hpp"
#include "cli/value_text.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kWarningsShown = 10;

void print_key(const Model& model, const std::string& key, bool as_json, Console& console) {
  const auto value = model.metadata().find(key);
  if (!value) throw UsageError(fmt::format("{}: has no key '{}'; leave out --key to list them", model.path(), key));
  if (as_json || value->is_array()) {
    print_json(console, [&](json::Writer& out) { write_value(out, *value); });
  } else if (const auto text = value->as_string()) {
    console.print_lines(*text);
    if (console.terminal().is_interactive()) console.print("\n");
  } else {
    console.print_line(value_text(*value, kMaxSize));
  }
}

void write_report(json::Writer& out, const Model& model, const Tensors& tensors) {
  out.member("version", model.version());
  out.member("byte_order", model.big_endian() ? "big" : "little");
  out.member("alignment", model.alignment());
  out.key("files").array([&] {
    for (const Store* file : model.files()) out.value(file->path());
  });
  out.key("metadata").object([&] {
    for (const Metadata::Entry& entry : model.metadata().entries()) write_value(out.key(entry.key), entry.value());
  });
  out.key("tensors").objects(tensors, [&](const Tensor* tensor) {
    write_identity(out, *tensor);
    out.member("bytes", or_null(tensor->bytes));
    out.member("file", tensor->file->path());
    out.member("offset", tensor->offset);
  });
}

Table metadata_table(const Metadata& metadata, const Terminal& terminal) {
  constexpr u64 kLeastForValues = 20;
  u64 key_width = 0;
  u64 type_width = 0;
  for (const Metadata::Entry& entry : metadata.entries()) {
    key_width = std::max(key_width, width_of(printable(entry.key)) + 2);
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
  for (const Store* file : model.files())
    text += fmt::format("{} ({})\n", printable(file->path()), size_text(file->size()));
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
    console.warn(message_of(finding));
  if (findings.size() > kWarningsShown) {
    console.warn(fmt::format("and {} more; gguf64 validate --json lists them all", findings.size() - kWarningsShown));
  }
}

}  // namespace

Status run(const InfoCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  if (command.key) {
    print_key(model, *command.key, common.json, console);
  } else if (common.json) {
    const Tensors tensors = select(model, common.selection, console);
    print_json_object(console, [&](json::Writer& out) { write_report(out, model, tensors); });
  } else {
    console.print(text_report(model, select(model, common.selection, console), console.terminal()));
  }
  warn_of_findings(model.findings(), console);
  return Status::kDone;
}

}  // namespace gguf64::cli
