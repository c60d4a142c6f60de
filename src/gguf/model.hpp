#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gguf/header.hpp"
#include "gguf/surplus.hpp"
#include "io/observer.hpp"
#include "pipeline/expression.hpp"

namespace gguf64 {

/// The prefix of the keys that hold ComfyUI's true shapes.
inline constexpr std::string_view kTrueShapePrefix = "comfy.gguf.orig_shape.";

/// Which weights are joined to their companion scales. Manifests from 0.1.0 were made under the second.
enum class Companions : u8 { kOfAnyType, kOfNvfp4 };

/// A GGUF file, or a whole set of shards, checked once on opening. Damage that leaves the header readable becomes a
/// finding, so that the sound tensors can still be used.
class Model {
 public:
  /// Throws if the header of `path` itself cannot be read. Any shard stands for its set, unless `single_shard`.
  explicit Model(const std::string& path, bool single_shard = false, Companions companions = Companions::kOfAnyType);
  explicit Model(std::unique_ptr<Store> file, bool single_shard = false,
                 Companions companions = Companions::kOfAnyType);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] const std::string& path() const { return stores_.front()->path(); }
  [[nodiscard]] const std::vector<const Store*>& files() const { return files_; }
  /// The paths of all its set's shards, whether they were read or not.
  [[nodiscard]] const std::vector<std::string>& set_paths() const { return set_paths_; }
  /// Whether it is one shard of several, read alone.
  [[nodiscard]] bool is_lone_shard() const { return lone_shard_; }
  /// The header of a shard of its set; nothing if that cannot be read.
  [[nodiscard]] std::optional<Header> header_of(const std::string& shard_path) const;

  // Of the first file.
  [[nodiscard]] u32 version() const { return first_.version; }
  [[nodiscard]] bool big_endian() const { return first_.big_endian; }
  [[nodiscard]] u64 alignment() const { return first_.alignment; }
  [[nodiscard]] const Metadata& metadata() const { return first_.metadata; }

  /// Empty if it is not named. A shard that is read alone has its set's, if the first one can be read.
  [[nodiscard]] std::string_view architecture() const { return architecture_; }
  [[nodiscard]] bool is_rotated() const { return metadata().has_prefix("prism.hadamard."); }

  [[nodiscard]] const std::vector<Tensor>& tensors() const { return tensors_; }
  [[nodiscard]] const Tensor* find(std::string_view name) const;

  /// What a tensor means: its stored values, with those of its ingredients that can be read.
  [[nodiscard]] Expression values(const Tensor& tensor) const;
  /// The same for sound tensors, but for those that are the others' ingredients. Values are wrong without theirs, so
  /// this throws if one is in a shard that was not read, and warns if one might be.
  [[nodiscard]] std::vector<Expression> values(const Tensors& tensors, Observer& observer) const;
  /// Whether a missing shard is likely to hold one.
  [[nodiscard]] bool may_hide_ingredients_of(const Tensors& tensors) const;

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

  /// Why tensors may be missing from the table, if they may.
  [[nodiscard]] const Finding* gap() const { return gap_ ? &findings_[*gap_] : nullptr; }

  /// The gravest finding that stops any of these tensors from being read, if there is one.
  [[nodiscard]] const Finding* fault_among(std::span<const Tensor* const> tensors) const;

 private:
  Surplus add_file(const Store& file, Header header);
  void add_set(const Store& given, Header header, u64 count);
  void add_shard(const Store& file, Header header, u64 number);
  void add_sibling(const Store& given, u64 number);
  void add_gap(Finding finding);
  void find_architecture();
  void index_tensors();

  std::vector<std::unique_ptr<Store>> stores_;  ///< The one that was given comes first.
  std::vector<std::string> set_paths_;
  std::vector<const Store*> files_;
  Header first_;
  std::vector<Tensor> tensors_;
  std::unordered_map<std::string_view, Tensor*> by_name_;
  std::vector<Finding> findings_;
  std::optional<u64> gap_;
  bool lone_shard_ = false;
  std::string architecture_;
};

/// The finding that an exception from reading a model stands for.
Finding finding_of(const Error& error);

}  // namespace gguf64
