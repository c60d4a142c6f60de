#pragma once

#include "export/destination.hpp"
#include "gguf/model.hpp"
#include "pipeline/execution.hpp"

namespace gguf64::hf {

/// Writes the whole model as a folder that transformers loads, with weights of the float type `type`. What has no
/// verified rule is refused before anything is written.
void export_folder(const Model& model, Type type, const Destination& destination, const Execution& execution);

}  // namespace gguf64::hf
