#include "io/access.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <tuple>
#include <vector>

#include "io/descriptor.hpp"

namespace gguf64 {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";
constexpr auto kSameOwner = static_cast<uid_t>(-1);
constexpr auto kSameGroup = static_cast<gid_t>(-1);

void copy_access_list(const std::filesystem::path& original, int descriptor) {
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(original.c_str(), kAccessList, list.data(), list.size());
  if (size > 0) {
    fsetxattr(descriptor, kAccessList, list.data(), narrow<u64>(size), 0);
  } else {
    fremovexattr(descriptor, kAccessList);  // The folder may have handed one down.
  }
}

}  // namespace

void copy_access(const std::filesystem::path& original, int descriptor) {
  struct stat status{};
  if (stat(original.c_str(), &status) != 0) return;
  const bool same_group = fchown(descriptor, kSameOwner, status.st_gid) == 0;
  mode_t mode = status.st_mode & ACCESSPERMS;
  if (same_group) {
    copy_access_list(original, descriptor);
  } else {
    const mode_t others_as_group = (mode & S_IRWXO) << 3;
    mode &= S_IRWXU | others_as_group | S_IRWXO;  // To the old file, the new group's users were others.
  }
  fchmod(descriptor, mode);
  // Last, since only the owner may do the rest. Most users may not give a file away.
  std::ignore = fchown(descriptor, status.st_uid, kSameGroup);
}

}  // namespace gguf64
