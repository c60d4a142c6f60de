#include "inspect/check.hpp"

#include <algorithm>
#include <map>

#include "inspect/check_scope.hpp"
#include "inspect/check_serial.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

CheckReport check_ours(const Model& model, Selection selection, const Manifest& listed, ChecksumOptions options,
                       const Execution& execution) {
  std::vector<std::string_view> names;
  for (const ManifestEntry& entry : listed) {
    if (!entry.is_key()) names.emplace_back(entry.name);
  }
  selection.may_be_empty = names.empty();  // Then the manifest is of keys alone.
  const CheckScope scope(model, selection, names, options.values, *execution.observer);
  options.metadata = selection.part == 1 && (options.metadata || names.size() < listed.size());

  Ledger ledger;
  std::map<Ledger::Subject, ManifestEntry> unclaimed;
  for (const ManifestEntry& entry : checksum_tensors(scope.model(), scope.tensors(), options, execution)) {
    ledger.find({entry.is_key(), entry.name});
    unclaimed[{entry.is_key(), entry.name}] = entry;
  }
  bool retyped = false;
  for (const ManifestEntry& entry : listed) {
    if (entry.is_key() ? !options.metadata : !scope.covers(entry.name)) continue;
    const auto claimed = unclaimed.extract({entry.is_key(), entry.name});  // So a repeated line fails.
    ledger.list({entry.is_key(), entry.name}, claimed && claimed.mapped() == entry);
    retyped |= claimed && entry.type == name_of(Type::F32) && claimed.mapped().type != entry.type;
  }
  CheckReport report = ledger.report();
  report.may_be_of_values = retyped && !options.values;
  const auto failed_with_scale = [&](const Mismatch& mismatch) {
    const Tensor* tensor = scope.model().find(mismatch.name);
    return mismatch.kind == Mismatch::Kind::kFailed && tensor != nullptr && is_scaled_but_not_nvfp4(*tensor);
  };
  if (options.values && std::ranges::any_of(report.mismatches, failed_with_scale)) {
    execution.observer->note("a weight that failed has a scale; if 0.1.0 made the manifest, it left that out");
  }
  return report;
}

}  // namespace

CheckReport check(const Model& model, const Selection& selection, std::string_view text, const std::string& path,
                  const ChecksumOptions& options, const Execution& execution) {
  const std::vector<ManifestLine> lines = manifest_lines(text, path);
  if (!is_serial_line(lines[0])) return check_ours(model, selection, parse_manifest(lines), options, execution);
  if (options.values || options.metadata) {
    throw UsageError(path + ": llama-gguf-hash's manifests cover only stored bytes", remedies::kCheckStoredBytes);
  }
  return check_serial(model, selection, parse_serial_lines(lines, names_in(model)), execution);
}

}  // namespace gguf64
