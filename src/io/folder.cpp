#include "io/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

namespace gguf64 {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(const std::string& path, OutputPolicy policy,
                           std::function<bool(const std::string&)> is_stale)
    : path_(path),
      target_(resolved(path.substr(0, std::max<u64>(1, path.find_last_not_of('/') + 1)))),
      policy_(std::move(policy)),
      is_stale_(std::move(is_stale)),
      existed_(fs::exists(target_)),
      staging_(existed_ ? target_ : target_.parent_path()) {
  if (path == "-" || (existed_ && !fs::is_directory(target_)))
    throw UsageError(path + ": is not a folder; name one with -o");
  if (existed_ && !fs::is_empty(target_)) {
    if (!policy_.force) refuse_existing(path);
    for (const std::string& name : stale_names()) require_replaceable(name);
    policy_.sync = true;
  }
  const auto held = hold_interruptions();
  if (mkdir(staging_.path().c_str(), ACCESSPERMS) != 0) throw_system_error(path, "create");
}

std::vector<std::string> OutputFolder::stale_names() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_)) {
    if (is_stale_(entry.path().filename())) names.push_back(entry.path().filename());
  }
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

OutputFile& OutputFolder::add(const std::string& name) {
  require_replaceable(name);
  return files_.try_emplace(name, staging_.path() / name, policy_, fs::path(path_) / name).first->second;
}

void OutputFolder::commit(const std::string& keystone) {
  for (auto& [name, file] : files_) file.commit();
  const auto held = hold_interruptions();
  if (existed_) {
    move_in(keystone);
  } else if (std::rename(staging_.path().c_str(), target_.c_str()) != 0) {
    if (errno == ENOTEMPTY || errno == EEXIST) refuse_existing(path_);
    throw_system_error(path_, "create");
  }
  if (policy_.sync) sync_folder(existed_ ? target_ : target_.parent_path());
}

void OutputFolder::move_in(const std::string& keystone) {
  // Another run may be publishing here too.
  const Descriptor lock(open(target_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  for (const auto& [name, file] : files_) require_replaceable(name);
  fs::remove(target_ / keystone);
  for (const auto& [name, file] : files_) {
    if (name != keystone) fs::rename(staging_.path() / name, target_ / name);
  }
  for (const std::string& name : stale_names()) {
    if (!files_.contains(name)) fs::remove(target_ / name);
  }
  fs::rename(staging_.path() / keystone, target_ / keystone);
}

}  // namespace gguf64
