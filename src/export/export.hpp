// Dequantizing, copying and sorting a model's tensors into a file.
#pragma once

#include "export/destination.hpp"
#include "export/recipe.hpp"

namespace gguf64 {

/// The output appears whole or not at all.
void export_tensors(const Model& model, const Selection& selection, const Recipe& recipe,
                    const Destination& destination, const Execution& execution = {});

}  // namespace gguf64
