#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/base/integers.hpp"

namespace gguf64 {

/// kHf is a Hugging Face model folder; the others are one file.
enum class Format : u8 { kSafetensors, kNpy, kGguf, kRaw, kText, kHf };

/// By its name, such as "npy", and by a file's extension.
std::optional<Format> format_named(std::string_view name);
std::optional<Format> format_of_path(const std::string& path);

struct HfOptions {
  u64 shard_bytes = 5'000'000'000;  ///< The most in a weight file, unless one tensor is larger.
  bool tokenizer = true;
};

struct Destination {
  std::string path;  ///< "-" is stdout.
  Format format = Format::kRaw;
  bool force = false;  ///< May replace an existing output, once the new one is on disk.
  bool sync = false;   ///< Waits for the disk for a new output too.
  HfOptions hf{};
  bool spare = true;  ///< A whole GGUF model keeps the types that llama.cpp needs.
};

}  // namespace gguf64
