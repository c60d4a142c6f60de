// A whole file: its header, its structure, and then whatever of its tensors is said to be sound.
#include <sys/mman.h>

#include "export/export.hpp"
#include "inspect/checksum.hpp"
#include "inspect/validate.hpp"
#include "io/descriptor.hpp"
#include "tests/fuzz/fuzz.hpp"

using namespace gguf64;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
  const Descriptor file(memfd_create("model", 0));
  fuzz::require(std::cmp_equal(write(file.get(), data, size), size));
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  const Execution execution{.device = {Device::Kind::kCpu}, .threads = 1};

  const bool valid = validate(path, false, {}, execution).verdict() == Verdict::kValid;
  const bool readable = fuzz::succeeds([&] { checksum(Model(path), {}, {.metadata = true}, execution); });
  fuzz::require(readable || !valid);
  for (const Format format : {Format::kGguf, Format::kSafetensors}) {
    fuzz::succeeds(
        [&] { export_tensors(Model(path), {}, Recipe::dequantize(Type::F16), {"/dev/null", format}, execution); });
  }
  return 0;
}
