#include "kernels/engine.hpp"

#include <hwy/highway.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <cstring>

#include "kernels/backend.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/formats/casts.hpp"

namespace gguf64 {
namespace {

/// Highway's targets that are compiled in and that this machine has, best first.
const std::vector<i64>& usable_targets() {
  static const std::vector<i64> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string name_of_target(i64 target) {
  if (target == HWY_AVX3) return "AVX-512";
  return target == HWY_SCALAR || target == HWY_EMU128 ? "portable" : hwy::TargetName(target);
}

std::string& instruction_set_in_use() {
  static std::string name = name_of_target(usable_targets().front());
  return name;
}

class CpuEngine final : public Engine {
 public:
  [[nodiscard]] std::string name() const override { return "cpu (" + instruction_set_in_use() + ")"; }
  [[nodiscard]] bool is_host() const override { return true; }
  [[nodiscard]] u64 batch_values() const override { return 64 * kKiB; }  // Stays in L2.
  [[nodiscard]] Allocator memory() const override { return allocate_on_host; }
  [[nodiscard]] Allocator staging_memory() const override { return allocate_on_host; }
  [[nodiscard]] u64 free_memory() const override {
    return narrow<u64>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }

  void transfer(void* to, const void* from, u64 bytes) override { std::memcpy(to, from, bytes); }
  bool finish() override { return std::exchange(lost_, false); }

  void decode(const Values& values, Type to, void* out) override { lost_ |= cpu::decode(values, to, out); }
  void encode(const Values& values, Type to, void* out) override { lost_ |= cpu::encode(values, to, out); }

  void cast(const Values& values, Type to, void* out) override {
    for (u64 i = 0; i < values.count; ++i) store_double(load_double(values.type, values.data, i), to, out, i, lost_);
  }

  void add(float* values, u64 count, float addend) override {
    for (u64 i = 0; i < count; ++i) values[i] = sum_of(values[i], addend);
  }

  void gather(const Values& values, const Layout& layout, void* out) override { cpu::gather(values, layout, out); }

  void argsort(const Values& values, const SortSpec& spec, void* indices) override {
    cpu::argsort(values, spec, indices, pairs_);
  }

  std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit) override {
    return cpu::contenders(row, spec, limit, pairs_);
  }

  void hash(const void* bytes, const Blake3::Cut& cut, Blake3& message) override {
    std::vector<ChainingValue> groups(cut.groups);
    for (u64 i = 0; i < cut.groups; ++i) {
      groups[i] =
          cpu::hash_group({offset_by(bytes, i * Blake3::kGroupBytes), Blake3::kGroupBytes}, cut.first_group + i, false);
    }
    message.add_groups(cut.first_group, groups);
  }

  Summary summarize(const Values& values) override { return cpu::summarize(values); }

  Tally find_non_finite(const Values& values) override {
    return is_block(values.type) ? cpu::find_non_finite_in_blocks(values) : cpu::find_non_finite_in_floats(values);
  }

  Difference compare(const Values& a, const Values& b) override { return cpu::compare(a, b); }
  void count_bins(const Values& values, Histogram& histogram) override { cpu::count_bins(values, histogram); }

 private:
  Scratch pairs_;
  bool lost_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const i64 target : usable_targets()) names.push_back(name_of_target(target));
  return names;
}

void use_instruction_set(const std::string& name) {
  for (const i64 target : usable_targets()) {
    if (name_of_target(target) != name) continue;
    instruction_set_in_use() = name;
    hwy::DisableTargets(target - 1);  // Better targets have lower bits.
    return;
  }
  std::string known;
  for (const std::string& each : instruction_sets()) known += (known.empty() ? "" : ", ") + each;
  throw UsageError("'" + name + "' is not among this machine's instruction sets: " + known);
}

}  // namespace gguf64
