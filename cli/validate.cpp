#include "inspect/validate.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/json_report.hpp"
#include "gguf/shards.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kShownOfEachCode = 10;

struct Label {
  std::string_view name;
  Style style;
};

Label label_of(Severity severity) {
  if (severity == Severity::kError) return {"error", Style::kBad};
  return {severity == Severity::kWarning ? "warning" : "unchecked", Style::kWarning};
}

Label label_of(Verdict verdict) {
  if (verdict == Verdict::kValid) return {"valid", Style::kGood};
  return verdict == Verdict::kInvalid ? Label{"invalid", Style::kBad} : Label{"incomplete", Style::kWarning};
}

void write_report(json::Writer& out, const std::string& path, const Validation& validation, Verdict verdict) {
  out.member("path", path);
  out.member("verdict", label_of(verdict).name);
  out.key("findings").objects(validation.findings, [&](const Finding& finding) {
    out.member("severity", label_of(finding.code.severity).name);
    out.member("code", finding.code.name);
    out.member("message", message_of(finding));
    if (finding.tensor) out.member("tensor", *finding.tensor);
    if (finding.count) out.member("count", *finding.count);
    if (finding.first) out.member("first", *finding.first);
    if (finding.offset) out.member("offset", *finding.offset);
  });
}

std::string text_report(const std::string& path, const Validation& validation, Verdict verdict,
                        const Terminal& terminal) {
  const auto styled = [&](Label label) { return terminal.styled(label.name, label.style); };
  std::string text;
  std::map<std::string_view, u64> counts;
  for (const Finding& finding : validation.findings) {
    if (++counts[finding.code.name] > kShownOfEachCode) continue;
    text += fmt::format("{}: {}: {}\n", styled(label_of(finding.code.severity)), finding.code.name,
                        printable(message_of(finding)));
  }
  for (const auto& [code, count] : counts) {
    if (count > kShownOfEachCode)
      text += fmt::format("and {} more of {}; --json lists them all\n", count - kShownOfEachCode, code);
  }
  return text + fmt::format("{}: {} ({} of {} checked)", printable(path), styled(label_of(verdict)), validation.checked,
                            counted(validation.tensors, "tensor"));
}

/// The same for every shard of a set; empty for any other file. Links to the files are not followed, since two sets in
/// a cache can share one.
std::filesystem::path set_of(const std::string& path) {
  std::optional<ShardNames> names;
  try {
    names = ShardNames::of(*open_store(path));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its validation will say why.
  }
  if (!names) return {};
  const std::filesystem::path first = std::filesystem::absolute(names->paths.front());
  std::error_code ignored;
  return std::filesystem::canonical(first.parent_path(), ignored) / first.filename();
}

}  // namespace

Status run(const ValidateCommand& command, const Common& common, Console& console) {
  Status status = Status::kDone;
  std::set<std::filesystem::path> sets_done;
  for (const std::string& path : common.models) {
    const std::filesystem::path set = set_of(path);
    if (sets_done.contains(set)) continue;
    const Validation validation = validate(path, common.single_shard, common.selection, common.execution);
    if (validation.is_set) sets_done.insert(set);
    const Verdict verdict = validation.verdict(command.strict);
    if (common.json) {
      print_json_object(console, [&](json::Writer& out) { write_report(out, path, validation, verdict); });
    } else {
      console.print_line(text_report(path, validation, verdict, console.terminal()));
    }
    if (verdict != Verdict::kValid)
      status = graver(status, verdict == Verdict::kInvalid ? Status::kBadData : Status::kNoVerdict);
  }
  return status;
}

}  // namespace gguf64::cli
