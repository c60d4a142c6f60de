#include "inspect/validate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "inspect/zero_runs.hpp"
#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

struct Scan {
  View view;
  Tally non_finite{};
  ZeroRuns zeros{};
};

/// As much of the tensor as its file holds.
View readable_part(const Tensor& tensor) {
  View view =
      tensor.companion != nullptr && !tensor.companion->fault ? View::of_values(tensor) : View::of_blocks(tensor);
  const u64 present = tensor.file->size() - std::min(tensor.offset, tensor.file->size());
  const TypeInfo& type = info(tensor.type());
  view.layout =
      Layout::dense({std::min(tensor.count() / type.block_values, present / type.block_bytes) * type.block_values});
  return view;
}

std::vector<Scan> plan_scans(const Model& model, const Tensors& tensors) {
  // Tensors that overlap could make a small file endless, and the verdict is known by then.
  u64 allowance = 0;
  for (const Store* file : model.files()) allowance += 4 * file->size();
  std::vector<Scan> scans;
  for (const Tensor* tensor : tensors) {
    if (!tensor->bytes) continue;
    const View view = readable_part(*tensor);
    const u64 bytes = tensor->fault ? bytes_of(view.type(), view.count()) : 0;
    if (bytes > allowance) continue;
    allowance -= bytes;
    scans.push_back({view});
  }
  return scans;
}

void run_scans(std::vector<Scan>& scans, const Execution& execution) {
  Workload workload;
  for (const Scan& scan : scans) {
    Job& job = workload.jobs.emplace_back(Job{&scan.view, Work::kScan});
    // Under one factor, blocks reach the kernel as they are, so it sees their scale bytes.
    if (scan.view.factors && !scan.view.factors->empty())
      job.period = scan.view.tensor->count() / scan.view.factors->size();
  }
  std::mutex mutex;
  run(workload, execution, [&](Worker& worker, const Chunk& chunk) {
    Scan& scan = scans[chunk.job];
    const Tally tally = worker.backend().find_non_finite(worker.load());
    const auto zeros = ZeroRuns::candidates(worker.stored_bytes(), bytes_of(scan.view.type(), chunk.first));
    const std::scoped_lock lock(mutex);
    scan.non_finite.add(tally, chunk.first);
    for (const ZeroRuns::Run& zero_run : zeros) scan.zeros.add(zero_run);
  });
}

Finding located(const Tensor& tensor, Code code, const std::string& predicate, Tally values, u64 offset) {
  const Shape first = tensor.coordinates_of(values.first);
  Finding finding =
      tensor.finding(code, fmt::format("{}, from [{}] at byte {}", predicate, fmt::join(first, ", "), offset));
  finding.count = values.count;
  finding.first = first;
  finding.offset = offset;
  return finding;
}

void report(const Scan& scan, std::vector<Finding>& findings) {
  const Tensor& tensor = *scan.view.tensor;
  if (scan.non_finite.count > 0) {
    findings.push_back(located(tensor, codes::kNonFinite,
                               "has " + counted(scan.non_finite.count, "NaN or infinite value"), scan.non_finite,
                               tensor.offset + bytes_of(tensor.type(), scan.non_finite.first)));
  }
  const auto runs = scan.zeros.long_runs(tensor.bytes.value_or(0));
  if (runs.empty()) return;
  const TypeInfo& type = info(tensor.type());
  Tally values;
  u64 bytes = 0;
  for (const ZeroRuns::Run& zeros : runs) {
    const u64 first_block = zeros.start / type.block_bytes;
    values.add({(divide_up(zeros.end, type.block_bytes) - first_block) * type.block_values, 0},
               first_block * type.block_values);
    bytes += zeros.end - zeros.start;
  }
  const std::string predicate = bytes == tensor.bytes ? "has only zero bytes"
                                                      : fmt::format("has {} of zero bytes in {}", size_text(bytes),
                                                                    counted(runs.size(), "long run"));
  findings.push_back(located(tensor, codes::kZeroData, predicate, values, tensor.offset + runs[0].start));
}

void examine(const Model& model, const Selection& selection, const Execution& execution, Validation& result) {
  // A name that is not found may be in a shard that is missing.
  const Tensors tensors = obstacle_to(model, selection, {}) != nullptr && !selection.include.empty()
                              ? Tensors{}
                              : select(model, selection, *execution.observer);
  result.tensors = tensors.size();
  std::unordered_set<std::string_view> names;
  std::vector<bool> blocks_selected(model.findings().size());
  for (const Tensor* tensor : tensors) {
    names.insert(tensor->name);
    if (tensor->fault) blocks_selected[*tensor->fault] = true;
  }
  for (u64 i = 0; i < model.findings().size(); ++i) {
    const Finding& finding = model.findings()[i];
    if (!finding.tensor || names.contains(*finding.tensor) || blocks_selected[i]) result.findings.push_back(finding);
  }

  std::vector<Scan> scans = plan_scans(model, tensors);
  run_scans(scans, execution);
  for (const Scan& scan : scans) {
    report(scan, result.findings);
    if (scan.view.count() == scan.view.tensor->count()) ++result.checked;
  }
}

}  // namespace

Verdict Validation::verdict(bool strict) const {
  const auto has = [&](Severity severity) {
    return std::ranges::any_of(findings, [=](const Finding& finding) { return finding.code.severity == severity; });
  };
  if (has(Severity::kError) || (strict && has(Severity::kWarning))) return Verdict::kInvalid;
  return has(Severity::kUnchecked) ? Verdict::kIncomplete : Verdict::kValid;
}

Validation validate(const std::string& path, bool single_shard, const Selection& selection,
                    const Execution& execution) {
  Validation result;
  try {
    const Model model(path, single_shard);
    result.is_set = model.set_paths().size() > 1 && !model.is_lone_shard();
    examine(model, selection, execution, result);
  } catch (const UsageError&) {
    throw;
  } catch (const DeviceError& error) {
    result.findings.push_back({codes::kUnreadable, path + ": its values were not checked: " + error.what()});
  } catch (const Error& error) {
    result.findings.push_back(finding_of(error));
  }
  return result;
}

}  // namespace gguf64
