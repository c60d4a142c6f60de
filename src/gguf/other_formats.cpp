#include "gguf/other_formats.hpp"

#include <algorithm>
#include <array>

#include "text/text.hpp"

namespace gguf64 {

std::string describe_other_format(std::string_view start) {
  if (start.empty()) return "it is empty; download it again";
  if (start.substr(0, 24).find_first_not_of('\0') == std::string_view::npos) {
    return "its header is all zeros, as an unfinished download or conversion leaves it; make it again";
  }
  if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer; run git lfs pull to get the model";
  if (start.starts_with("PK\x03\x04")) return "it is a zip or PyTorch archive; unpack it, or convert it to GGUF";
  if (start.starts_with("\x80\x02")) return "it is a pickled PyTorch archive; convert it to GGUF";
  if (start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5)) {
    return "it is a safetensors file; convert it with llama.cpp's convert_hf_to_gguf.py";
  }
  constexpr std::array kOldMagics{"lmgg", "fmgg", "tjgg", "algg"};
  if (std::ranges::count(kOldMagics, start.substr(0, 4)) > 0) {
    return "it is an old GGML file; convert it with llama.cpp's convert_llama_ggml_to_gguf.py";
  }
  const std::string text = lower_case(start);
  if (text.find("<!doctype html") != std::string::npos || text.find("<html") != std::string::npos) {
    return "it is a web page (HTML); download the file itself (on Hugging Face, /resolve/ in place of /blob/)";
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
    case 41: return "another layout in some forks of ggml";
    case 42: return "another layout in some forks of ggml, such as PrismML's 128 values in 34 bytes";
    default: return type_id > 42 ? "a type of a fork, such as ik_llama.cpp, TurboQuant or PrismML" : "";
  }
}

}  // namespace gguf64
