// Each of these is in the file of its name.
#pragma once

#include "cli/console.hpp"

namespace gguf64::cli {

Status run(const InfoCommand& command, const Common& common, Console& console);
Status run(const ExportCommand& command, const Common& common, Console& console);
Status run(const ChecksumCommand& command, const Common& common, Console& console);
Status run(const ValidateCommand& command, const Common& common, Console& console);
Status run(const StatsCommand& command, const Common& common, Console& console);
Status run(const DiffCommand& command, const Common& common, Console& console);

}  // namespace gguf64::cli
