// dequantize, copy and argsort, which differ only in their recipes.
#include "cli/commands.hpp"

namespace gguf64::cli {

Status run(const ExportCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  if (command.destination) {
    export_tensors(model, common.selection, command.recipe, *command.destination, common.execution);
  } else {
    console.print_lines(manifest_text(checksum_products(model, common.selection, command.recipe, common.execution)));
  }
  return Status::kDone;
}

}  // namespace gguf64::cli
