#include "io/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>

#include "io/links.hpp"
#include "remedies.hpp"

namespace gguf64 {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(const std::string& path, OutputPolicy policy, std::vector<std::string> stale,
                           Observer& observer)
    : path_(path),
      target_(resolved(path.substr(0, std::max<u64>(1, path.find_last_not_of('/') + 1)))),
      policy_(std::move(policy)),
      stale_(std::move(stale)),
      observer_(observer),
      existed_(fs::exists(target_)),
      staging_(existed_ ? target_ : target_.parent_path()) {
  if (path == "-" || (existed_ && !fs::is_directory(target_)))
    throw UsageError(path + ": is not a folder", remedies::kNameFolder);
  if (existed_ && !fs::is_empty(target_)) {
    if (!policy_.force) refuse_existing(path);
    for (const std::string& name : stale_names()) require_replaceable(name);
    policy_.sync = true;
  }
  const auto held = hold_interruptions();
  // A new folder is the staging one, renamed. Otherwise its files are private until they have their own modes.
  if (mkdir(staging_.path().c_str(), existed_ ? S_IRWXU : ACCESSPERMS) != 0) throw_system_error(path, "create");
}

std::vector<std::string> OutputFolder::stale_names() const {
  std::vector<std::string> names;
  for (const fs::path pattern : stale_) {
    const fs::path subfolder = pattern.parent_path();
    if (!fs::is_directory(target_ / subfolder)) continue;
    if (!subfolder.empty() && fs::is_symlink(target_ / subfolder)) {
      names.push_back(subfolder);  // What it links to is not this folder's to lose.
      continue;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(target_ / subfolder)) {
      const fs::path name = entry.path().filename();
      if (fnmatch(pattern.filename().c_str(), name.c_str(), 0) == 0) names.push_back(subfolder / name);
    }
  }
  std::ranges::sort(names);
  return names;
}

void OutputFolder::require_replaceable(const std::string& name) const {
  const fs::path shown = fs::path(path_) / name;
  struct stat status{};
  if (stat((target_ / name).c_str(), &status) != 0) return;
  if (!policy_.force) refuse_existing(shown);
  if (S_ISDIR(status.st_mode)) throw UsageError(shown.string() + ": is a folder; move it away");
  policy_.require_not_input(shown, status);
}

void OutputFolder::require_room(u64 bytes) const {
  gguf64::require_room(open_folder(staging_.path()).get(), path_, bytes);
}

/// The file of that name, or else a stale one of the same kind, as when the count of shards changes.
fs::path OutputFolder::predecessor_of(const std::string& name) const {
  if (fs::exists(target_ / name)) return target_ / name;
  for (const std::string& stale : stale_names()) {
    if (fs::path(stale).extension() == fs::path(name).extension()) return target_ / stale;
  }
  return {};
}

OutputFile& OutputFolder::add(const std::string& name) {
  require_replaceable(name);
  OutputFile& file = files_.try_emplace(name, staging_.path() / name, policy_, fs::path(path_) / name).first->second;
  if (existed_) file.succeed(predecessor_of(name));
  return file;
}

void OutputFolder::commit(const std::string& keystone) {
  for (auto& [name, file] : files_) file.commit();
  if (existed_) {
    move_in(keystone);
  } else if (const auto held = hold_interruptions(); std::rename(staging_.path().c_str(), target_.c_str()) != 0) {
    if (errno == ENOTEMPTY || errno == EEXIST) refuse_existing(path_);
    throw_system_error(path_, "create");
  }
  if (policy_.sync) sync_folder(existed_ ? target_ : target_.parent_path());
}

/// Another run may be publishing here too.
Descriptor OutputFolder::lock() const {
  Descriptor folder = open_folder(target_);
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    observer_.note(path_ + ": waiting for another process that has locked it");
    flock(folder.get(), LOCK_EX);
  }
  return folder;
}

void OutputFolder::move_in(const std::string& keystone) {
  const Descriptor locked = lock();
  std::vector<std::string> replaced;
  for (const auto& [name, file] : files_) {
    require_replaceable(name);
    if (fs::exists(target_ / name)) replaced.push_back(name);
  }
  std::vector<std::string> removed = stale_names();
  std::erase_if(removed, [&](const std::string& name) { return files_.contains(name); });
  for (const std::string& name : removed) require_replaceable(name);
  if (!replaced.empty()) observer_.note(fmt::format("{}: replacing {}", path_, fmt::join(replaced, ", ")));
  if (!removed.empty()) {
    observer_.warn(fmt::format("{}: removing what would change what loads: {}", path_, fmt::join(removed, ", ")));
  }

  const auto held = hold_interruptions();
  fs::remove(target_ / keystone);
  for (const auto& [name, file] : files_) {
    if (name != keystone) fs::rename(staging_.path() / name, target_ / name);
  }
  for (const std::string& name : removed) fs::remove(target_ / name);
  fs::rename(staging_.path() / keystone, target_ / keystone);
}

}  // namespace gguf64
