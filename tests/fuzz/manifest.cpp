// Manifests of both kinds. What is read of ours must survive being written and read again.
#include "inspect/serial_hashes.hpp"
#include "tests/fuzz/fuzz.hpp"

using namespace gguf64;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  fuzz::succeeds([&] { parse_serial_lines(manifest_lines(text, "fuzz"), {"a", "b:c", ""}); });
  Manifest manifest;
  if (fuzz::succeeds([&] { manifest = parse_manifest(manifest_lines(text, "fuzz")); })) {
    fuzz::require(parse_manifest(manifest_lines(manifest_text(manifest), "again")) == manifest);
  }
  return 0;
}
