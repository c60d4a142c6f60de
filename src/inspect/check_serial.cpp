#include "inspect/check_serial.hpp"

#include <algorithm>

#include "gguf/shards.hpp"
#include "inspect/check_scope.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

struct OtherSelection : UsageError {
  using UsageError::UsageError;
};

/// The lines of a manifest, by what they cover.
struct Listing {
  explicit Listing(std::span<const SerialLine> lines) {
    std::set<u64> shard_numbers;
    bool all_of_shards = true;
    for (const SerialLine& line : lines) {
      algorithms.insert(line.algorithm);
      if (line.tensor) {
        of_tensors.push_back(&line);
        names.emplace_back(*line.tensor);
        continue;
      }
      of_files.push_back(&line);
      const std::optional<ShardName> shard = ShardName::parse(line.path);
      all_of_shards &= shard.has_value();
      if (shard) shard_numbers.insert(shard->number);
    }
    // Under the name of just one shard, gguf64 lists the whole set.
    is_by_shard = all_of_shards && shard_numbers.size() > 1;
  }

  Algorithms algorithms;
  std::vector<const SerialLine*> of_tensors;
  std::vector<std::string_view> names;
  std::vector<const SerialLine*> of_files;
  bool is_by_shard = false;
};

class SerialCheck {
 public:
  SerialCheck(const Model& model, const Selection& selection, std::span<const SerialLine> lines,
              const Execution& execution)
      : listing_(lines),
        scope_(model, selection, listing_.names, false, *execution.observer),
        model_(scope_.model()),
        execution_(execution),
        is_partial_(scope_.tensors().size() < model_.tensors().size()) {}

  CheckReport run() {
    const bool per_tensor = !listing_.names.empty();
    if (listing_.is_by_shard && !is_partial_ && is_split_as_listed()) {
      check_each_shard();
    } else if (per_tensor && (is_partial_ || listing_.is_by_shard)) {
      hash(scope_.tensors(), model_.path());  // The files' digests say nothing here, but each tensor has its own.
    } else if (listing_.is_by_shard) {
      if (is_partial_) refuse_selection();
      throw Error(model_.path() + ": is not split as the manifest's shards are, and that has no line for any tensor");
    } else {
      hash(scope_.tensors(), model_.path());
      for (const SerialLine* line : listing_.of_files) list_file(*line, model_.path());
    }
    for (const SerialLine* line : listing_.of_tensors) {
      if (line->tensor && scope_.covers(*line->tensor)) list(*line, {false, *line->tensor});
    }
    CheckReport report = ledger_.report();
    // It agrees if it was made of this very selection. Otherwise nothing can be said.
    if (is_partial_ && !per_tensor && !report.mismatches.empty()) refuse_selection();
    report.may_be_of_one_shard = !report.mismatches.empty() && !listing_.is_by_shard && model_.files().size() > 1;
    return report;
  }

 private:
  [[noreturn]] void refuse_selection() const {
    throw OtherSelection(
        model_.path() + ": the manifest has only digests of whole files, which cannot check a selection",
        remedies::kSelectAll);
  }

  [[nodiscard]] bool is_split_as_listed() const {
    const std::optional<u64> count = model_.metadata().find_unsigned("split.count");
    return std::ranges::all_of(listing_.of_files, [&](const SerialLine* line) {
      const std::optional<ShardName> shard = ShardName::parse(line->path);
      return shard && shard->count == count;
    });
  }

  void check_each_shard() {
    std::map<const Store*, Tensors> contents;
    for (const Tensor* tensor : scope_.tensors()) contents[tensor->file].push_back(tensor);
    std::map<u64, std::string> paths_by_number;
    u64 number = model_.metadata().find_unsigned("split.no").value_or(0);
    for (const Store* file : model_.files()) {
      paths_by_number[++number] = file->path();
      hash(contents[file], file->path());
      if (listing_.names.empty()) ledger_.find({true, file->path()});
    }
    for (const SerialLine* line : listing_.of_files) {
      const auto path = paths_by_number.find(ShardName::parse(line->path).value_or(ShardName{}).number);
      if (path != paths_by_number.end()) {
        list_file(*line, path->second);
      } else {
        list(*line, {true, line->path});
      }
    }
  }

  void hash(const Tensors& tensors, const std::string& path) {
    for (const SerialLine& line : serial_hashes(tensors, listing_.algorithms, !listing_.names.empty(), execution_)) {
      const Ledger::Subject subject{!line.tensor, line.tensor.value_or(path)};
      digests_[{line.algorithm, subject}] = line.digest;
      if (line.tensor) ledger_.find(subject);
    }
  }

  void list(const SerialLine& line, const Ledger::Subject& subject) {
    ledger_.list(subject, digests_[{line.algorithm, subject}] == line.digest);
  }

  void list_file(const SerialLine& line, const std::string& path) {
    ledger_.find({true, path});
    list(line, {true, path});
  }

  Listing listing_;
  CheckScope scope_;
  const Model& model_;
  const Execution& execution_;
  bool is_partial_;
  std::map<std::pair<Algorithm, Ledger::Subject>, std::string> digests_;
  Ledger ledger_;
};

}  // namespace

CheckReport check_serial(const Model& model, const Selection& selection, std::span<const SerialLine> listed,
                         const Execution& execution) {
  try {
    return SerialCheck(model, selection, listed, execution).run();
  } catch (const OtherSelection&) {
    // One digest of a selection does not show whether scales were selected with their weights.
    const std::unique_ptr<Model> other = with_scales_apart(model);
    if (other == nullptr) throw;
    return SerialCheck(*other, selection, listed, execution).run();
  }
}

}  // namespace gguf64
