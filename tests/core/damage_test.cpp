// Every truncation and every single-byte change of a small file gets a verdict, and breaks no other operation.
#include <gtest/gtest.h>

#include "inspect/checksum.hpp"
#include "inspect/validate.hpp"
#include "io/text_file.hpp"
#include "tests/support/model_builder.hpp"
#include "tests/support/reference.hpp"

namespace gguf64::testing {
namespace {

#ifdef GGUF64_SANITIZED  // All changes would take minutes there, and the fuzzers cover them.
constexpr bool kOnlyBitFlips = true;
#else
constexpr bool kOnlyBitFlips = false;
#endif

class Damage : public ::testing::Test {
 protected:
  Damage() {
    ModelBuilder model;
    model.set("general.alignment", 32U);
    model.set("t", std::vector<std::string>{"a", "bc"});
    model.set("comfy.gguf.orig_shape.q", std::vector<u32>{4, 8});
    model.tensors["q"] = {{32, 1}, sample_of(Type::Q4_0).stored.cycled(32)};
    model.tensors["x.scale"] = {{1}, rounded({2}, Type::F32)};
    model.tensors["x.weight"] = {{64}, sample_of(Type::NVFP4).stored.cycled(64)};
    sound_ = read_whole(model.save(path_), kMiB);
  }

  [[nodiscard]] const std::string& sound() const { return sound_; }

  Verdict verdict_on(const std::string& bytes) {
    std::ofstream(path_, std::ios::in) << bytes;  // In place, which is far quicker than a new file.
    std::filesystem::resize_file(path_, bytes.size());
    const Verdict verdict = validate(path_).verdict();
    try {
      checksum(Model(path_), {}, {.values = true, .metadata = true});
    } catch (const Error& error) {
      EXPECT_NE(verdict, Verdict::kValid) << error.what();
      EXPECT_EQ(std::string(error.what()).find("internal error"), std::string::npos) << error.what();
    }
    return verdict;
  }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_ / "model.gguf";
  std::string sound_;
};

TEST_F(Damage, EveryTruncationIsInvalid) {
  constexpr u64 kLastPadding = 28;
  for (u64 size = 0; size <= sound().size(); ++size) {
    EXPECT_EQ(verdict_on(sound().substr(0, size)),
              size + kLastPadding < sound().size() ? Verdict::kInvalid : Verdict::kValid)
        << size;
  }
}

TEST_F(Damage, EveryChangedByteGetsAVerdict) {
  std::map<Verdict, u64> counts;
  for (u64 at = 0; at < sound().size(); ++at) {
    std::string bytes = sound();
    for (u32 step = 1; step < 256; step += kOnlyBitFlips ? step : 1) {
      bytes[at] = static_cast<char>(static_cast<u8>(sound()[at]) ^ step);
      ++counts[verdict_on(bytes)];
    }
  }
  EXPECT_EQ(counts.size(), 3);
}

}  // namespace
}  // namespace gguf64::testing
