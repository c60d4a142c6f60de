// Dequantizing, copying and sorting a model's tensors into a file.
#pragma once

#include <optional>
#include <string>

#include "export/recipe.hpp"

namespace gguf64 {

enum class Format : u8 { kSafetensors, kNpy, kGguf, kRaw, kText };

/// By its name, such as "npy", and by a file's extension.
std::optional<Format> format_named(std::string_view name);
std::optional<Format> format_of_path(const std::string& path);

struct Destination {
  std::string path;  ///< "-" is stdout.
  Format format = Format::kRaw;
  bool force = false;  ///< May replace an existing file, once the new one is on disk.
  bool sync = false;   ///< Waits for the disk for a new file too.
};

/// The file appears whole or not at all.
void export_tensors(const Model& model, const Selection& selection, const Recipe& recipe,
                    const Destination& destination, const Execution& execution = {});

}  // namespace gguf64
