#pragma once

#include <map>

#include "io/observer.hpp"
#include "io/output.hpp"

namespace gguf64 {

/// Files that appear in a folder together, on commit(), or not at all.
class OutputFolder {
 public:
  /// A folder that has files needs the policy's `force`. It then loses those that are replaced, and those that match
  /// a `stale` glob, which may start with a subfolder's name. It keeps all others.
  OutputFolder(const std::string& path, OutputPolicy policy, std::vector<std::string> stale, Observer& observer);

  /// Throws unless so many bytes are free.
  void require_room(u64 bytes) const;

  OutputFile& add(const std::string& name);

  /// A new folder takes one rename. In an existing one the `keystone` goes first and comes back last, so that a
  /// reader never finds it among a mix of old and new files.
  void commit(const std::string& keystone);

 private:
  void require_replaceable(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> stale_names() const;
  [[nodiscard]] std::filesystem::path predecessor_of(const std::string& name) const;
  [[nodiscard]] Descriptor lock() const;
  void move_in(const std::string& keystone);

  std::string path_;
  std::filesystem::path target_;
  OutputPolicy policy_;
  std::vector<std::string> stale_;
  Observer& observer_;
  bool existed_;
  TemporaryName staging_;  ///< Inside the folder if that exists, since it may be a mount point.
  std::map<std::string, OutputFile> files_;
};

}  // namespace gguf64
