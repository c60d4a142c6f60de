#include "inspect/check.hpp"

#include <algorithm>
#include <map>

#include "inspect/serial_hashes.hpp"

namespace gguf64 {
namespace {

/// The tensors that a check reads, and the lines that it answers for.
class Scope {
 public:
  Scope(const Model& model, const Selection& selection, const std::vector<std::string_view>& listed)
      : model_(model),
        is_first_part_(selection.part == 1),
        filter_(selection, joined(model, listed), model.path()),
        tensors_(select(model, selection, filter_)) {
    if (const Finding* obstacle = obstacle_to(model, selection, tensors_)) obstacle->raise();
  }

  [[nodiscard]] const Tensors& tensors() const { return tensors_; }

  [[nodiscard]] bool covers(const std::string& name) const {
    const Tensor* tensor = model_.find(name);
    return tensor != nullptr ? std::ranges::binary_search(tensors_, tensor) : is_first_part_ && filter_.takes(name);
  }

 private:
  static std::vector<std::string_view> joined(const Model& model, std::vector<std::string_view> names) {
    std::ranges::copy(names_in(model), std::back_inserter(names));
    return names;
  }

  const Model& model_;
  bool is_first_part_;
  NameFilter filter_;
  Tensors tensors_;
};

/// For each tensor or key: what it is, and what each line says that it is.
class Ledger {
 public:
  using Subject = std::pair<bool, std::string>;  ///< Whether it is something other than a tensor, and its name.

  void find(const Subject& subject) { accounts_[subject].found = true; }
  void list(const Subject& subject, bool agrees) {
    Account& account = accounts_[subject];
    account.listed = true;
    account.agrees &= agrees;
  }

  [[nodiscard]] CheckReport report() const {
    using enum Mismatch::Kind;
    CheckReport report;
    for (const auto& [subject, account] : accounts_) {
      if (account.found && account.listed && account.agrees) {
        ++report.matched;
      } else {
        report.mismatches.push_back(
            {subject.second, !account.found ? kMissing : (account.listed ? kFailed : kUnlisted)});
      }
    }
    return report;
  }

 private:
  struct Account {
    bool found = false;
    bool listed = false;
    bool agrees = true;
  };
  std::map<Subject, Account> accounts_;
};

CheckReport check_ours(const Model& model, const Selection& selection, const Manifest& listed, ChecksumOptions options,
                       const Execution& execution) {
  std::vector<std::string_view> names;
  for (const ManifestEntry& entry : listed) {
    if (!entry.is_key()) names.emplace_back(entry.name);
  }
  const Scope scope(model, selection, names);
  options.metadata = selection.part == 1 && (options.metadata || names.size() < listed.size());

  Ledger ledger;
  std::map<Ledger::Subject, ManifestEntry> unclaimed;
  for (const ManifestEntry& entry : checksum_tensors(model, scope.tensors(), options, execution)) {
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
  return report;
}

CheckReport check_serial(const Model& model, const Selection& selection, const std::vector<SerialLine>& listed,
                         const Execution& execution) {
  Algorithms algorithms;
  std::vector<std::string_view> names;
  for (const SerialLine& line : listed) {
    algorithms.insert(line.algorithm);
    if (line.tensor) names.emplace_back(*line.tensor);
  }
  const Scope scope(model, selection, names);
  std::map<std::pair<Algorithm, std::optional<std::string>>, std::string> digests;
  Ledger ledger;
  for (const SerialLine& line : serial_hashes(scope.tensors(), algorithms, !names.empty(), execution)) {
    digests[{line.algorithm, line.tensor}] = line.digest;
    if (line.tensor) ledger.find({false, *line.tensor});
  }
  for (const SerialLine& line : listed) {
    // The whole model's digest says nothing of a selection, where the tensors have their own.
    if (line.tensor ? !scope.covers(*line.tensor) : !names.empty() && !selection.is_everything()) continue;
    const Ledger::Subject subject{!line.tensor, line.tensor.value_or(model.path())};
    if (!line.tensor) ledger.find(subject);
    ledger.list(subject, digests[{line.algorithm, line.tensor}] == line.digest);
  }
  return ledger.report();
}

}  // namespace

CheckReport check(const Model& model, const Selection& selection, std::string_view text, const std::string& path,
                  const ChecksumOptions& options, const Execution& execution) {
  const std::vector<ManifestLine> lines = manifest_lines(text, path);
  if (!is_serial_line(lines[0])) return check_ours(model, selection, parse_manifest(lines), options, execution);
  if (options.values || options.metadata) {
    throw UsageError(path + ": llama-gguf-hash's manifests cover only stored bytes; leave out --values and --metadata");
  }
  return check_serial(model, selection, parse_serial_lines(lines, names_in(model)), execution);
}

}  // namespace gguf64
