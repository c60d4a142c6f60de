#include "kernels/hash/blake3.hpp"

#include <algorithm>
#include <bit>

#include "kernels/cpu/simd.hpp"

namespace gguf64 {

Blake3::Blake3(u64 message_bytes)
    : message_bytes_(message_bytes), last_group_(message_bytes == 0 ? 0 : (message_bytes - 1) / kGroupBytes) {
  if (message_bytes == 0) add_whole_group(0, {});
}

Digest Blake3::of(std::span<const u8> message) {
  Blake3 hasher(message.size());
  hasher.add_bytes(0, message);
  return hasher.digest();
}

Blake3::Cut Blake3::cut(u64 offset, u64 size) const {
  const u64 first = divide_up(offset, kGroupBytes);
  const u64 end = std::min((offset + size) / kGroupBytes, last_group_);
  if (first >= end) return {0, 0, 0, 0};
  return {first * kGroupBytes - offset, first, end - first, end * kGroupBytes - offset};
}

/// Adds a subtree, and joins it to its sibling for as long as that is there.
void Blake3::graft(Forest& forest, u64 first_group, Subtree subtree) {
  for (;;) {
    const auto sibling = forest.find(first_group ^ subtree.groups);
    if (sibling == forest.end() || sibling->second.groups != subtree.groups) break;
    subtree.value = sibling->first < first_group ? cpu::hash_parent(sibling->second.value, subtree.value, false)
                                                 : cpu::hash_parent(subtree.value, sibling->second.value, false);
    first_group = std::min(first_group, sibling->first);
    subtree.groups *= 2;
    forest.erase(sibling);
  }
  forest.emplace(first_group, subtree);
}

void Blake3::add_groups(u64 first_group, std::span<const ChainingValue> nodes, u64 groups_each) {
  // Joining is most of the work, and needs no lock among the new nodes.
  Forest grown;
  for (u64 start = 0; start < nodes.size();) {
    const u64 at = first_group / groups_each + start;
    const u64 size = std::min(std::bit_floor(nodes.size() - start), at == 0 ? kMaxSize : at & (~at + 1));
    grown.emplace(at * groups_each, Subtree{size * groups_each, cpu::hash_parents(nodes.subspan(start, size))});
    start += size;
  }
  const std::scoped_lock lock(mutex_);
  received_ += nodes.size() * groups_each * kGroupBytes;
  for (const auto& [at, subtree] : grown) graft(forest_, at, subtree);
}

void Blake3::add_whole_group(u64 group, std::span<const u8> bytes) {
  const ChainingValue value = cpu::hash_group(bytes, group, last_group_ == 0);
  const std::scoped_lock lock(mutex_);
  received_ += bytes.size();
  if (group == last_group_) {
    last_ = value;
  } else {
    graft(forest_, group, {1, value});
  }
}

u64 Blake3::size_of_group(u64 group) const { return std::min(kGroupBytes, message_bytes_ - group * kGroupBytes); }

void Blake3::add_fragment(u64 group, Fragment fragment) {
  std::unique_lock lock(mutex_);
  PartialGroup& partial = partial_groups_[group];
  partial.filled += fragment.bytes.size();
  partial.fragments.push_back(std::move(fragment));
  if (partial.filled < size_of_group(group)) return;
  const auto complete = partial_groups_.extract(group);
  lock.unlock();

  std::array<u8, kGroupBytes> bytes;  // On the heap, its pages would be given back and faulted in each time.
  for (const Fragment& each : complete.mapped().fragments) std::ranges::copy(each.bytes, bytes.data() + each.start);
  add_whole_group(group, std::span(bytes).first(size_of_group(group)));
}

void Blake3::add(Blake3& part) {
  for (auto& [group, partial] : part.partial_groups_) {
    for (Fragment& fragment : partial.fragments) add_fragment(group, std::move(fragment));
  }
  const std::scoped_lock lock(mutex_);
  received_ += part.received_;
  for (const auto& [at, subtree] : part.forest_) graft(forest_, at, subtree);
  if (part.last_) last_ = part.last_;
}

void Blake3::add_bytes(u64 offset, std::span<const u8> bytes) {
  if (offset + bytes.size() > message_bytes_) throw UsageError("the bytes reach past the end of the message");
  while (!bytes.empty()) {
    const u64 group = offset / kGroupBytes;
    const u64 group_size = size_of_group(group);
    const u64 start = offset % kGroupBytes;
    const auto part = bytes.first(std::min(bytes.size(), group_size - start));
    if (part.size() == group_size) {
      add_whole_group(group, part);
    } else {
      add_fragment(group, {start, {part.begin(), part.end()}});
    }
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

Digest Blake3::digest() const {
  if (received_ != message_bytes_ || !last_) throw UsageError("the message is not complete");
  ChainingValue value = *last_;
  for (auto left = forest_.rbegin(); left != forest_.rend(); ++left) {
    value = cpu::hash_parent(left->second.value, value, left->first == 0);
  }
  return std::bit_cast<Digest>(value);
}

}  // namespace gguf64
