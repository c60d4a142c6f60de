#pragma once

#include "export/recipe.hpp"
#include "inspect/manifest.hpp"

namespace gguf64 {

struct ChecksumOptions {
  bool values = false;    ///< Hashes the values as F32, not the stored bytes.
  bool metadata = false;  ///< Adds the keys that do not only describe storage.
};

/// Under a selection's parts, only part 1 lists the keys.
Manifest checksum(const Model& model, const Selection& selection, const ChecksumOptions& options = {},
                  const Execution& execution = {});

/// The same, of tensors that are known to be sound.
Manifest checksum_tensors(const Model& model, const Tensors& tensors, const ChecksumOptions& options,
                          const Execution& execution);

/// The manifest of the tensors that a recipe would make, with nothing spared.
Manifest checksum_products(const Model& model, const Selection& selection, const Recipe& recipe,
                           const Execution& execution = {});

}  // namespace gguf64
