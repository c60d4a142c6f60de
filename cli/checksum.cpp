#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json_report.hpp"
#include "inspect/check.hpp"
#include "io/text_file.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kLargestManifest = 1024 * kMiB;

std::string_view label_of(const Mismatch& mismatch) {
  constexpr std::array<std::string_view, 3> kLabels{"FAILED", "MISSING", "UNLISTED"};
  return kLabels.at(static_cast<u8>(mismatch.kind));
}

void write_check(json::Writer& out, const CheckReport& report) {
  out.member("ok", report.mismatches.empty());
  out.member("matched", report.matched);
  out.key("mismatches").objects(report.mismatches, [&](const Mismatch& mismatch) {
    out.member("name", mismatch.name);
    out.member("status", lower_case(label_of(mismatch)));
  });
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
  if (common.json) {
    print_json_object(console, [&](json::Writer& out) { write_check(out, report); });
  } else {
    console.print_line(check_text(report, model.path(), console.terminal()));
  }
  if (report.may_be_of_values)
    console.note("the manifest lists F32 where the model has other types; if it was made with --values, add that");
  if (report.may_be_of_one_shard)
    console.note("the whole set was checked; if the manifest is of one shard, add --single-shard");
  return report.mismatches.empty() ? Status::kDone : Status::kBadData;
}

void print_serial_hashes(const Model& model, const ChecksumCommand& command, const Common& common, Console& console) {
  std::vector<SerialLine> lines = serial_hashes(select_sound(model, common.selection, *common.execution.observer),
                                                command.algorithms, !command.total, common.execution);
  // Under the model's path, the digest of a part would pass for the whole model's.
  if (!common.selection.is_everything() && !command.total && command.algorithms != Algorithms{Algorithm::kUuid}) {
    std::erase_if(lines, [](const SerialLine& line) { return !line.tensor; });
  }
  if (!common.json) {
    console.print(serial_text(lines, model.path()));
    return;
  }
  print_json_object(console, [&](json::Writer& out) {
    out.key("digests").objects(lines, [&](const SerialLine& line) {
      out.member("name", or_null(line.tensor));
      out.member("algorithm", name_of(line.algorithm));
      out.member("digest", line.digest);
    });
  });
}

void write_manifest(json::Writer& out, const Manifest& manifest, const Model& model) {
  out.key("tensors").objects(manifest, [&](const ManifestEntry& entry) {
    out.member("name", entry.name);
    out.member("type", entry.type);
    out.member("shape", entry.is_key() ? Shape{1} : model.find(entry.name)->shape);
    out.member("digest", entry.digest);
  });
  out.member("total", manifest_total(manifest));
}

}  // namespace

Status run(const ChecksumCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  if (command.manifest) return run_check(model, *command.manifest, command.options, common, console);
  if (!command.algorithms.empty()) {
    print_serial_hashes(model, command, common, console);
    return Status::kDone;
  }
  const Manifest manifest = checksum(model, common.selection, command.options, common.execution);
  if (common.json) {
    print_json_object(console, [&](json::Writer& out) { write_manifest(out, manifest, model); });
  } else {
    console.print_lines(command.total ? manifest_total(manifest) + '\n' : manifest_text(manifest));
  }
  return Status::kDone;
}

}  // namespace gguf64::cli
