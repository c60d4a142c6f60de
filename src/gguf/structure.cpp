#include "gguf/structure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "gguf/byte_order.hpp"
#include "gguf/other_formats.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

constexpr u64 kGgmlNameBytes = 64;
constexpr u64 kGgmlRank = 4;

constexpr std::string_view kBlameWriter = "the file's writer is at fault";

/// A tensor of unknown size takes at least one byte, unless it is empty.
u64 end_of(const Tensor& tensor) { return tensor.offset + tensor.bytes.value_or(tensor.count() == 0 ? 0 : 1); }

class Checker {
 public:
  Checker(const Store& file, Header& header, std::vector<Finding>& findings)
      : file_(file), header_(header), findings_(findings) {}

  Surplus check() {
    for (Tensor& tensor : header_.tensors) {
      tensor.file = &file_;
      measure(tensor);
      if (end_of(tensor) > tensor.offset) by_offset_.push_back(&tensor);
    }
    std::ranges::stable_sort(by_offset_, {}, &Tensor::offset);
    find_foreign_layouts();
    check_neighbours();
    for (Tensor* tensor : by_offset_) check_extent(*tensor);
    const Surplus surplus = check_end();
    check_for_ggml();
    return surplus;
  }

 private:
  void fault(Tensor& tensor, Code code, const std::string& predicate, Remedy remedy = {}) {
    Finding finding = tensor.finding(code, predicate).with(remedy);
    finding.offset = tensor.offset;
    add_fault(findings_, std::move(finding), {&tensor});
  }

  void disown(Tensor& tensor, std::string_view why) {
    tensor.known_type.reset();
    tensor.bytes.reset();
    fault(tensor, codes::kUnknownType, fmt::format("has the unknown type {} ({})", tensor.type_id, why),
          remedies::kExclude);
  }

  [[nodiscard]] u64 padded(u64 end) const {
    return header_.data_start + round_up(end - header_.data_start, header_.alignment);
  }

  void measure(Tensor& tensor) {
    const std::optional<u64> count = count_of(tensor.shape);
    const std::optional<Type> type = tensor.known_type = type_from_id(tensor.type_id);
    if ((tensor.offset - header_.data_start) % header_.alignment != 0) {
      fault(tensor, codes::kMalformed, fmt::format("is not on the file's alignment of {} bytes", header_.alignment));
    }
    if (!type) {
      disown(tensor, other_uses_of(tensor.type_id));
    } else if (tensor.big_endian && !has_big_endian_form(*type)) {
      disown(tensor, fmt::format("{} has no agreed big-endian form", name_of(*type)));
    } else if (row_length_of(tensor.shape) % info(*type).block_values != 0) {
      fault(tensor, codes::kMalformed,
            fmt::format("has the shape {}, whose rows are not whole {} blocks of {} values", shape_text(tensor.shape),
                        name_of(*type), info(*type).block_values));
    } else if (count && *count > 0 && *count / row_length_of(tensor.shape) % info(*type).band_rows != 0) {
      fault(tensor, codes::kMalformed,
            fmt::format("has the shape {}, but {} holds its rows in groups of {}", shape_text(tensor.shape),
                        name_of(*type), info(*type).band_rows));
    } else if (count) {
      tensor.bytes = size_of(*type, tensor.shape);
      if (tensor.bytes && *tensor.bytes > kMaxSize - tensor.offset) tensor.bytes.reset();
    }
    if (!count || (!tensor.bytes && !tensor.fault)) {
      fault(tensor, codes::kMalformed,
            fmt::format("has the shape {}, which is past 2^63 values or bytes", shape_text(tensor.shape)));
    }
  }

  /// Forks gave some of ggml's ids larger blocks. The sign: a gap after every tensor of that type, and after no other.
  void find_foreign_layouts() {
    std::map<u32, bool> always_gapped;
    for (u64 i = 0; i + 1 < by_offset_.size(); ++i) {
      const Tensor& tensor = *by_offset_[i];
      if (!tensor.bytes) continue;
      const bool gapped = padded(end_of(tensor)) < by_offset_[i + 1]->offset;
      if (gapped && other_uses_of(tensor.type_id).empty()) return;
      always_gapped.try_emplace(tensor.type_id, true).first->second &= gapped;
    }
    for (Tensor* tensor : by_offset_) {
      if (!always_gapped[tensor->type_id]) continue;
      disown(*tensor, fmt::format("its size does not fit {}; this id is also {}", tensor->type_name(),
                                  other_uses_of(tensor->type_id)));
    }
  }

  static std::string fork_hint(const Tensor& tensor) {
    if (!tensor.bytes) return "";
    std::vector<std::string> causes;
    if (info(tensor.type()).row_scale_bytes > 0) causes.emplace_back("its writer may have left out rows' scales");
    if (const std::string_view uses = other_uses_of(tensor.type_id); !uses.empty()) {
      causes.push_back(fmt::format("type {} is also {}", tensor.type_id, uses));
    }
    return causes.empty() ? "" : fmt::format(" ({})", fmt::join(causes, "; "));
  }

  void check_neighbours() {
    Tensor* furthest = nullptr;
    for (Tensor* tensor : by_offset_) {
      if (furthest != nullptr && tensor->offset < end_of(*furthest)) {
        Finding finding = tensor->finding(
            codes::kOverlap,
            fmt::format("overlaps tensor '{}' from byte {}{}", furthest->name, tensor->offset, fork_hint(*furthest)));
        finding.offset = tensor->offset;
        add_fault(findings_, std::move(finding), {tensor, furthest});
        misplaces_tensors_ = true;
      } else if (furthest != nullptr) {
        check_gap(*furthest, tensor->offset);
      }
      if (furthest == nullptr || end_of(*tensor) > end_of(*furthest)) furthest = tensor;
    }
  }

  /// Data that belongs to nobody means that the tensor before it was written in another type or shape than is listed.
  void check_gap(Tensor& tensor, u64 next_offset) {
    const u64 start = padded(end_of(tensor));
    if (!tensor.bytes || holds_only_zeros(file_, start, next_offset)) return;
    Finding finding = tensor.finding(
        codes::kMalformed, fmt::format("is followed by {} of data that no tensor has, so it is not the {} {} that is "
                                       "listed{}; {}",
                                       counted(next_offset - start, "byte"), tensor.type_name(),
                                       shape_text(tensor.shape), fork_hint(tensor), kBlameWriter));
    finding.count = next_offset - start;
    finding.offset = start;
    add_fault(findings_, std::move(finding), {&tensor});
    misplaces_tensors_ = true;
  }

  void check_extent(Tensor& tensor) {
    if (end_of(tensor) <= file_.size()) return;
    const u64 cut = std::max(tensor.offset, file_.size());
    // Another layout can only explain a file that ends inside its last tensor.
    const bool may_be_other_layout = tensor.offset < file_.size() && &tensor == by_offset_.back();
    const std::string hint = may_be_other_layout ? fork_hint(tensor) : "";
    const std::string cause =
        tensor.bytes ? fmt::format("is cut short: it lacks {}{}", counted(end_of(tensor) - cut, "byte"), hint)
                     : "starts past the end of the file";
    const std::string_view remedy = misplaces_tensors_ ? kBlameWriter : remedy_for_short_file(file_.path());
    Finding finding = tensor.finding(codes::kTruncated, fmt::format("{}; {}", cause, remedy));
    finding.offset = cut;
    if (tensor.bytes) {
      const Bands bands = tensor.bands();
      finding.count = end_of(tensor) - cut;
      finding.first = tensor.coordinates_of(bands.first_value(bands.place_at(cut - tensor.offset)));
    }
    add_fault(findings_, std::move(finding), {&tensor});
  }

  Surplus check_end() {
    if (!by_offset_.empty() && !by_offset_.back()->bytes) return Surplus::kNone;
    u64 end = header_.data_start;
    for (const Tensor& tensor : header_.tensors) end = std::max(end, end_of(tensor));
    if (file_.size() > padded(end)) return check_surplus(end);
    if (!by_offset_.empty() && file_.size() >= end && file_.size() < padded(end)) {
      refused_by_ggml("the last tensor lacks its padding");
    }
    return Surplus::kNone;
  }

  Surplus check_surplus(u64 data_end) {
    const u64 end = padded(data_end);
    const auto report = [&](Surplus surplus, const std::string& explanation) {
      const u64 bytes = file_.size() - end;
      findings_.push_back(
          {.code = codes::kTrailingData,
           .message = fmt::format("{}: has {} too many{}", file_.path(), counted(bytes, "byte"), explanation),
           .count = bytes,
           .offset = end,
           .may_shift_data = surplus == Surplus::kUnexplained});
      return surplus;
    };
    for (const u64 start : {end, data_end}) {  // The first of two joined files may lack its padding.
      if (!holds_whole_model(file_, start)) continue;
      return report(Surplus::kAnotherModel,
                    fmt::format(": another GGUF starts at byte {}, and is not read; keep such files apart", start));
    }
    if (holds_only_zeros(file_, end, file_.size())) {
      return report(Surplus::kZeros, fmt::format(", all zeros; truncate -s {} removes them", end));
    }
    return report(Surplus::kUnexplained, fmt::format(", so any tensor may be out of place; {}",
                                                     misplaces_tensors_ ? kBlameWriter : kDownloadOrBlameWriter));
  }

  void refused_by_ggml(const std::string& cause, const Tensor* tensor = nullptr) {
    const std::string message = cause + ", so ggml would refuse the file";
    findings_.push_back(tensor != nullptr ? tensor->finding(codes::kGgmlIncompatible, message)
                                          : Finding{codes::kGgmlIncompatible, file_.path() + ": " + message});
  }

  void check_for_ggml() {
    if (header_.version == 1) refused_by_ggml("it is version 1");
    if (header_.big_endian) refused_by_ggml("it is big-endian");
    for (const std::string& key : header_.repeated_keys) refused_by_ggml("key '" + key + "' is repeated");
    for (const Metadata::Entry& entry : header_.metadata.entries()) {
      if (entry.key.empty()) refused_by_ggml("a key is empty");
      if (entry.value().is_array() && entry.value().item_type() == ValueType::kArray) {
        refused_by_ggml("key '" + entry.key + "' has nested arrays");
      }
      if (entry.key == "general.alignment" &&
          (entry.type != ValueType::kU32 || !std::has_single_bit(header_.alignment))) {
        refused_by_ggml("its alignment is not a u32 power of two");
      }
    }
    const Tensor* previous = nullptr;
    bool in_order = true;
    for (const Tensor& tensor : header_.tensors) {
      if (tensor.name.size() >= kGgmlNameBytes) refused_by_ggml("has a name of 64 bytes or more", &tensor);
      if (tensor.shape.size() > kGgmlRank) refused_by_ggml("has more than 4 dimensions", &tensor);
      const bool both_sound = !tensor.fault && (previous == nullptr || !previous->fault);
      if (in_order && both_sound &&
          tensor.offset != (previous == nullptr ? header_.data_start : padded(end_of(*previous)))) {
        refused_by_ggml("does not start where the one before it ends", &tensor);
        in_order = false;
      }
      previous = &tensor;
    }
  }

  const Store& file_;
  Header& header_;
  std::vector<Finding>& findings_;
  std::vector<Tensor*> by_offset_;  ///< Those that are not empty.
  bool misplaces_tensors_ = false;  ///< No download does that, so it also explains a wrong size.
};

}  // namespace

void add_fault(std::vector<Finding>& findings, Finding finding, std::initializer_list<Tensor*> tensors) {
  for (Tensor* tensor : tensors) {
    if (!tensor->fault || finding.is_graver_than(&findings[*tensor->fault])) tensor->fault = findings.size();
  }
  findings.push_back(std::move(finding));
}

Surplus check_structure(const Store& file, Header& header, std::vector<Finding>& findings) {
  return Checker(file, header, findings).check();
}

}  // namespace gguf64
