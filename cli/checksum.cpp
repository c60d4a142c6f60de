#include <fmt/format.h>

#include "cli/commands.hpp"
#include "inspect/check.hpp"
#include "io/text_file.hpp"
#include "text/json.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kLargestManifest = 1024 * kMiB;

std::string_view label_of(const Mismatch& mismatch) {
  constexpr std::array<std::string_view, 3> kLabels{"FAILED", "MISSING", "UNLISTED"};
  return kLabels.at(static_cast<u8>(mismatch.kind));
}

std::string check_json(const CheckReport& report) {
  const auto listed = [](const Mismatch& mismatch) {
    return json::Object()
        .add("name", json::string(mismatch.name))
        .add("status", json::string(lower_case(label_of(mismatch))))
        .text();
  };
  return json::Object()
      .add("ok", json::boolean(report.mismatches.empty()))
      .add("matched", json::integer(report.matched))
      .add("mismatches", json::array(report.mismatches, listed))
      .text();
}

std::string check_text(const CheckReport& report, const std::string& path, const Terminal& terminal) {
  std::string text;
  for (const Mismatch& mismatch : report.mismatches) {
    text += fmt::format("{}: {}\n", printable(escaped_name(mismatch.name)),
                        terminal.styled(label_of(mismatch), Style::kBad));
  }
  const u64 faults = report.mismatches.size();
  const std::string verdict =
      faults == 0 ? terminal.styled("OK", Style::kGood) : terminal.styled("does not match", Style::kBad);
  return text +
         fmt::format("{}: {} ({} of {} agree)", printable(path), verdict, report.matched, report.matched + faults);
}

Status run_check(const Model& model, const std::string& manifest, const ChecksumOptions& options, const Common& common,
                 Console& console) {
  const CheckReport report = check(model, common.selection, read_whole(manifest, kLargestManifest),
                                   manifest == "-" ? "stdin" : manifest, options, common.execution);
  console.print_line(common.json ? check_json(report) : check_text(report, model.path(), console.terminal()));
  if (report.may_be_of_values)
    console.note("the manifest lists F32 where the model has other types; if it was made with --values, add that");
  if (report.may_be_of_one_shard)
    console.note("the whole set was checked; if the manifest is of one shard, add --single-shard");
  return report.mismatches.empty() ? Status::kDone : Status::kBadData;
}

std::string serial_report(const Model& model, const ChecksumCommand& command, const Common& common) {
  std::vector<SerialLine> lines = serial_hashes(select_sound(model, common.selection, *common.execution.observer),
                                                command.algorithms, !command.total, common.execution);
  // Under the model's path, the digest of a part would pass for the whole model's.
  if (!common.selection.is_everything() && !command.total && command.algorithms != Algorithms{Algorithm::kUuid}) {
    std::erase_if(lines, [](const SerialLine& line) { return !line.tensor; });
  }
  if (!common.json) return serial_text(lines, model.path());
  const auto listed = [](const SerialLine& line) {
    return json::Object()
        .add("name", line.tensor ? json::string(*line.tensor) : json::kNull)
        .add("algorithm", json::string(name_of(line.algorithm)))
        .add("digest", json::string(line.digest))
        .text();
  };
  return json::Object().add("digests", json::array(lines, listed)).text() + '\n';
}

std::string manifest_json(const Manifest& manifest, const Model& model) {
  const auto listed = [&](const ManifestEntry& entry) {
    return json::Object()
        .add("name", json::string(entry.name))
        .add("type", json::string(entry.type))
        .add("shape", json::array(entry.is_key() ? Shape{1} : model.find(entry.name)->shape))
        .add("digest", json::string(entry.digest))
        .text();
  };
  return json::Object()
      .add("tensors", json::array(manifest, listed))
      .add("total", json::string(manifest_total(manifest)))
      .text();
}

}  // namespace

Status run(const ChecksumCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  if (command.manifest) return run_check(model, *command.manifest, command.options, common, console);
  if (!command.algorithms.empty()) {
    console.print(serial_report(model, command, common));
    return Status::kDone;
  }
  const Manifest manifest = checksum(model, common.selection, command.options, common.execution);
  if (common.json) {
    console.print_line(manifest_json(manifest, model));
  } else {
    console.print_lines(command.total ? manifest_total(manifest) + '\n' : manifest_text(manifest));
  }
  return Status::kDone;
}

}  // namespace gguf64::cli
