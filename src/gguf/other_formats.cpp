#include "gguf/other_formats.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "kernels/formats/types.hpp"
#include "text/text.hpp"

namespace gguf64 {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kJoinParts =
    "it is one part of a file that was cut by bytes; join all parts in order with cat";

/// As publishers, split and 7-Zip name them.
bool is_named_as_part(const std::string& path) {
  constexpr std::array kPatterns{"*.part[0-9]*of[0-9]*", "*.gguf.part[0-9]*", "*.gguf[.-]part[-_]*",
                                 "*.gguf-split-*",       "*.gguf.a[a-z]",     "*.gguf.[0-9][0-9][0-9]"};
  const std::string name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

struct Packing {
  std::string_view magic;
  std::string_view name;
  std::string_view unpacker;
  u64 offset = 0;
};

constexpr std::array kPackings{Packing{"\x1F\x8B\x08", "compressed with gzip", "gunzip"},
                               Packing{"\x28\xB5\x2F\xFD", "compressed with zstd", "unzstd"},
                               Packing{"\3757zXZ\0"sv, "compressed with xz", "unxz"},
                               Packing{"BZh", "compressed with bzip2", "bunzip2"},
                               Packing{"\x04\x22\x4D\x18", "compressed with lz4", "unlz4"},
                               Packing{"7z\xBC\xAF", "a compressed 7-Zip archive", "7z x"},
                               Packing{"Rar!\x1A\x07", "a compressed RAR archive", "unrar x"},
                               Packing{"ustar", "a tar archive", "tar xf", 257}};

}  // namespace

std::string_view remedy_for_short_file(const std::string& path) {
  return is_named_as_part(path) ? kJoinParts : kDownloadOrBlameWriter;
}

std::string describe_other_format(const std::string& path, std::string_view start) {
  if (start.empty()) return "it is empty; download it again";
  if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer; run git lfs pull to get the model";
  const std::string text = lower_case(start);
  if (text.contains("<!doctype html") || text.contains("<html")) {
    return "it is a web page (HTML); download the file itself (on Hugging Face, /resolve/ in place of /blob/)";
  }
  if (is_named_as_part(path)) return std::string(kJoinParts);  // It may start with any bytes.
  if (start.substr(0, 24).find_first_not_of('\0') == std::string_view::npos) {
    return "its header is all zeros, as an unfinished download or conversion leaves it; make it again";
  }
  if (start.starts_with("MZqFpD") || start.starts_with("jartsr='")) {
    return "it is a llamafile; unzip it to get the .gguf inside";
  }
  for (const Packing& packing : kPackings) {
    if (start.size() > packing.offset && start.substr(packing.offset).starts_with(packing.magic)) {
      return fmt::format("it is {}; unpack it with {}", packing.name, packing.unpacker);
    }
  }
  if (start.starts_with("PK\x03\x04")) return "it is a zip or PyTorch archive; unpack it, or convert it to GGUF";
  if (start.starts_with("\x80\x02")) return "it is a pickled PyTorch archive; convert it to GGUF";
  if (start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5)) {
    return "it is a safetensors file; convert it with llama.cpp's convert_hf_to_gguf.py";
  }
  constexpr std::array kOldMagics{"lmgg", "fmgg", "tjgg", "algg"};
  if (std::ranges::contains(kOldMagics, start.substr(0, 4))) {
    return "it is an old GGML file; convert it with llama.cpp's convert_llama_ggml_to_gguf.py";
  }
  const std::string_view first = start.substr(0, 4);
  return "it starts with the bytes " + hex_text({offset_by(first.data(), 0), first.size()}) + ", not with GGUF";
}

std::string_view other_uses_of(u32 type_id) {
  switch (type_id) {
    case 4: return "Q4_2, which ggml removed; Ollama has used this id for its own MXFP4 layout";
    case 5: return "Q4_3, which ggml removed";
    case 31: return "Q4_0_4_4, which ggml removed";
    case 32: return "Q4_0_4_8, which ggml removed";
    case 33: return "Q4_0_8_8, which ggml removed";
    case 36: return "IQ4_NL_4_4, which ggml removed; BitNet uses this id for I2_S";
    case 37: return "IQ4_NL_4_8, which ggml removed";
    case 38: return "IQ4_NL_8_8, which ggml removed";
    case 40:
    case 41:
    case 43: return "another layout in some forks of ggml";
    case 42: return "another layout in some forks of ggml, such as PrismML's 128 values in 34 bytes";
    case 144:
    case 145:
    case 146: return "another layout in a fork other than ik_llama.cpp";
    default: return type_from_id(type_id) ? "" : "a type of a fork, such as ik_llama.cpp or TurboQuant";
  }
}

}  // namespace gguf64
