#include "inspect/validate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "inspect/zero_runs.hpp"
#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

struct Scan {
  Expression values;
  Tally non_finite{};
  ZeroRuns zeros{};
};

/// The whole bands of the tensor that its file holds.
Expression readable_part(const Model& model, const Tensor& tensor) {
  const u64 present_bytes = tensor.file->size() - std::min(tensor.offset, tensor.file->size());
  Expression all = model.values(tensor);
  if (present_bytes >= tensor.bytes) return all;
  const Bands bands = tensor.bands();
  const u64 present = present_bytes / bands.bytes() * bands.values();
  return all.reshaped({tensor.count()}).sliced({{0, narrow<i64>(present)}});
}

std::vector<Scan> plan_scans(const Model& model, const Tensors& tensors) {
  // Tensors that overlap could make a small file endless, and the verdict is known by then.
  u64 allowance = 0;
  for (const Store* file : model.files()) allowance += 4 * file->size();
  std::vector<Scan> scans;
  scans.reserve(tensors.size());
  for (const Tensor* tensor : tensors) {
    if (!tensor->bytes) continue;
    const Expression values = readable_part(model, *tensor);
    const u64 bytes = tensor->fault ? tensor->bands().bytes_holding(values.count()) : 0;
    if (bytes > allowance) continue;
    allowance -= bytes;
    scans.push_back({values});
  }
  return scans;
}

void run_scans(std::vector<Scan>& scans, const Execution& execution) {
  Pass pass;
  pass.tasks.reserve(scans.size());
  for (const Scan& scan : scans) pass.tasks.push_back({{scan.values}});
  std::mutex mutex;
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    std::vector<ZeroRuns::Extent> zeros;
    const auto watch = [&](u64 offset, std::span<const u8> bytes) {
      zeros.append_range(ZeroRuns::candidates(bytes, offset));
    };
    // Pieces reach the kernel as they are stored, so it sees their scale bytes.
    Tally tally;
    u64 first = chunk.first();
    for (const Values& piece : worker.pieces(watch)) {
      tally.add(worker.backend().find_non_finite(piece), first);
      first += piece.count;
    }
    return [&mutex, &scan = scans[chunk.task], tally, zeros = std::move(zeros)](u32 /*stage*/) {
      const std::scoped_lock lock(mutex);
      scan.non_finite.add(tally, 0);
      for (const ZeroRuns::Extent& extent : zeros) scan.zeros.add(extent);
    };
  };
  run(pass, execution);
}

/// The byte to look at for a value that is not finite. Where a row has a scale, no block can make one.
u64 offset_of_fault(const Tensor& tensor, u64 value) {
  const Bands bands = tensor.bands();
  const Bands::Place place = bands.place_of(value);
  return tensor.offset + (bands.scale_bytes() > 0 ? bands.scale_offset(place) : bands.block_offset(place));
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
  const Tensor& tensor = scan.values.origin();
  if (scan.non_finite.count > 0) {
    findings.push_back(located(tensor, codes::kNonFinite,
                               "has " + counted(scan.non_finite.count, "NaN or infinite value"), scan.non_finite,
                               offset_of_fault(tensor, scan.non_finite.first)));
  }
  const auto runs = scan.zeros.long_runs(tensor.bytes.value_or(0));
  if (runs.empty()) return;
  const Bands bands = tensor.bands();
  const u64 wide_block_values = bands.values() / bands.blocks();
  Tally values;
  u64 bytes = 0;
  for (const ZeroRuns::Extent& zeros : runs) {
    const Bands::Place first = bands.place_at(zeros.start);
    const Bands::Place last = bands.place_at(zeros.end - 1);
    const u64 blocks = (last.band - first.band) * bands.blocks() + last.block + 1 - first.block;
    values.add({blocks * wide_block_values, 0}, bands.first_value(first));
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
    if (scan.values.count() == scan.values.origin().count()) ++result.checked;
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
    result.findings.push_back(
        Finding{codes::kUnreadable, path + ": its values were not checked: " + error.cause()}.with(error.remedy()));
  } catch (const Error& error) {
    result.findings.push_back(finding_of(error));
  }
  return result;
}

}  // namespace gguf64
