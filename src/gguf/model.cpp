#include "gguf/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "gguf/companions.hpp"
#include "gguf/shards.hpp"
#include "gguf/structure.hpp"
#include "kernels/layout.hpp"
#include "remedies.hpp"

namespace gguf64 {
namespace {

/// A key that does not fit the tensor is stale, and is ignored.
Shape true_shape_of(const Tensor& tensor, const Metadata& metadata) {
  const auto value = metadata.find(std::string(kTrueShapePrefix) + tensor.name);
  if (!value || !value->is_array() || value->size() > kMaxRank) return tensor.shape;
  Shape shape;
  for (const Value& extent : value->items()) shape.insert(shape.begin(), extent.as_unsigned().value_or(0));
  return count_of(shape) == count_of(tensor.shape) ? shape : tensor.shape;
}

}  // namespace

Model::Model(const std::string& path, bool single_shard, Companions companions)
    : Model(open_store(path), single_shard, companions) {}

Model::Model(std::unique_ptr<Store> file, bool single_shard, Companions companions) : set_paths_{file->path()} {
  const Store& given = *stores_.emplace_back(std::move(file));
  Header header = read_header(given);
  const u64 count = header.metadata.find_unsigned("split.count").value_or(0);
  if (count > 1 && !single_shard) {
    add_set(given, std::move(header), count);
  } else {
    lone_shard_ = count > 1;
    if (const auto names = lone_shard_ ? ShardNames::of(given) : std::nullopt) set_paths_ = names->paths;
    add_file(given, std::move(header));
  }
  find_architecture();
  index_tensors();
  for (Tensor& tensor : tensors_) {
    if (companions == Companions::kOfNvfp4 && tensor.known_type != Type::NVFP4) continue;
    if (const auto fault = link_companion(*this, tensor)) add_fault(findings_, *fault, {&tensor});
  }
  if (is_rotated()) {
    findings_.push_back({codes::kRotated, path() + ": holds Hadamard-rotated weights (prism.hadamard.*), which only "
                                                   "a runtime that undoes the rotation can use"});
  }
}

Surplus Model::add_file(const Store& file, Header header) {
  if (tensors_.size() + header.tensors.size() > kMaxTensors) {
    Finding{codes::kLimit, fmt::format("{}: the shards' tensors are over the limit of {}", file.path(), kMaxTensors)}
        .raise();
  }
  const Surplus surplus = check_structure(*files_.emplace_back(&file), header, findings_);
  tensors_.append_range(std::views::as_rvalue(header.tensors));
  header.tensors = {};
  if (files_.size() == 1) first_ = std::move(header);
  return surplus;
}

void Model::add_gap(Finding finding) {
  if (finding.is_graver_than(gap())) gap_ = findings_.size();
  findings_.push_back(std::move(finding));
}

void Model::add_shard(const Store& file, Header header, u64 number) {
  const Metadata& keys = header.metadata;
  const bool same_total =
      files_.empty() || keys.find_unsigned("split.tensors.count") == metadata().find_unsigned("split.tensors.count");
  if (keys.find_unsigned("split.no") != number || keys.find_unsigned("split.count") != set_paths_.size() ||
      !same_total) {
    add_gap({codes::kShardMismatch,
             fmt::format(
                 "{}: its split keys do not make it shard {} of this set of {}; it was renamed, or is from another set",
                 file.path(), number + 1, set_paths_.size())});
  }
  add_file(file, std::move(header));
}

void Model::add_sibling(const Store& given, u64 number) {
  try {
    if (std::unique_ptr<Store> found = given.sibling(set_paths_[number])) {
      const Store& file = *stores_.emplace_back(std::move(found));
      add_shard(file, read_header(file), number);
    } else {
      add_gap(
          Finding{codes::kMissingShard, set_paths_[number] + ": this shard is missing"}.with(remedies::kDownloadShard));
    }
  } catch (const Error& failure) {
    add_gap(finding_of(failure));
  }
}

void Model::add_set(const Store& given, Header header, u64 count) {
  const auto names = ShardNames::of(given);
  if (!names) {
    const bool joined = add_file(given, std::move(header)) == Surplus::kAnotherModel;
    Finding finding{codes::kMissingShard,
                    fmt::format("{}: is one of {} shards, but is not named like one (PREFIX-00001-of-{:05}.gguf)",
                                path(), count, count)};
    constexpr Remedy kKeepApart{
        "shards are not joined with cat: name the first of the original files, which gguf64 copy can merge"};
    add_gap(finding.with(joined ? kKeepApart : remedies::kRestoreShardName));
    return;
  }
  set_paths_ = names->paths;
  for (u64 number = 0; number < set_paths_.size(); ++number) {
    if (number == names->own) {
      add_shard(given, std::exchange(header, {}), number);
    } else {
      add_sibling(given, number);
    }
  }
  const u64 promised = metadata().find_unsigned("split.tensors.count").value_or(tensors_.size());
  if (!gap_ && promised != tensors_.size()) {
    add_gap({codes::kShardMismatch, fmt::format("{}: the shards hold {}, but say that they hold {}; they are from "
                                                "several sets, or their writer is at fault",
                                                path(), counted(tensors_.size(), "tensor"), promised)});
  }
}

void Model::find_architecture() {
  constexpr std::string_view kKey = "general.architecture";
  architecture_ = metadata().find_string(kKey).value_or("");
  if (!architecture_.empty() || !lone_shard_) return;
  if (const auto first = header_of(set_paths_.front())) architecture_ = first->metadata.find_string(kKey).value_or("");
}

std::optional<Header> Model::header_of(const std::string& shard_path) const {
  try {
    const std::unique_ptr<Store> file = stores_.front()->sibling(shard_path);
    return file ? std::optional(read_header(*file)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Model::index_tensors() {
  by_name_.reserve(tensors_.size());
  for (Tensor& tensor : tensors_) {
    const auto [entry, added] = by_name_.try_emplace(tensor.name, &tensor);
    if (!added)
      add_fault(findings_, tensor.finding(codes::kDuplicateTensor, "is listed more than once"),
                {&tensor, entry->second});
    tensor.true_shape = true_shape_of(tensor, metadata());
  }
}

Expression Model::values(const Tensor& tensor) const {
  return fault_among(tensor.ingredients) == nullptr ? with_companion(tensor) : Expression::stored(tensor);
}

std::vector<Expression> Model::values(const Tensors& tensors, Observer& observer) const {
  require_companions_in_reach(*this, tensors, observer);
  std::vector<Expression> all;
  for (const Tensor* tensor : without_ingredients(tensors)) all.push_back(values(*tensor));
  return all;
}

bool Model::may_hide_ingredients_of(const Tensors& tensors) const {
  return first_likely_scaled(*this, tensors) != nullptr;
}

const Tensor* Model::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Finding* Model::fault_among(std::span<const Tensor* const> tensors) const {
  const Finding* gravest = nullptr;
  for (const Tensor* tensor : tensors) {
    if (!tensor->fault) continue;
    const Finding& finding = findings_[*tensor->fault];
    if (finding.is_graver_than(gravest)) gravest = &finding;
  }
  return gravest;
}

Finding finding_of(const Error& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  return refusal != nullptr ? refusal->finding : Finding{codes::kUnreadable, error.cause()}.with(error.remedy());
}

}  // namespace gguf64
