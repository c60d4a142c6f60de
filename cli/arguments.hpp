// What the command line asks for, checked as far as it can be without opening a file.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "export/export.hpp"
#include "inspect/checksum.hpp"
#include "inspect/diff.hpp"
#include "inspect/serial_hashes.hpp"

namespace gguf64::cli {

struct HelpCommand {
  std::string text;
};

struct InfoCommand {
  std::optional<std::string> key;
};

/// dequantize, copy or argsort.
struct ExportCommand {
  Recipe recipe;
  std::optional<Destination> destination;  ///< Nothing under --checksum.
};

struct ChecksumCommand {
  ChecksumOptions options;
  bool total = false;
  std::optional<std::string> manifest;
  Algorithms algorithms;  ///< Empty for BLAKE3.
};

struct ValidateCommand {
  bool strict = false;
};

struct StatsCommand {
  bool histogram = false;
};

struct DiffCommand {
  DiffOptions options;
};

enum class Verbosity : u8 { kQuiet, kNormal, kVerbose };

struct Common {
  std::vector<std::string> models;
  bool single_shard = false;
  Selection selection;
  Execution execution;
  bool json = false;
  Verbosity verbosity = Verbosity::kNormal;

  [[nodiscard]] Model open(u64 which = 0) const { return Model(models.at(which), single_shard); }
};

struct Arguments {
  Common common;
  std::variant<HelpCommand, InfoCommand, ExportCommand, ChecksumCommand, ValidateCommand, StatsCommand, DiffCommand>
      command;
  std::vector<std::string> warnings{};  ///< Of options that have no effect here.
};

/// Throws UsageError.
Arguments parse_arguments(int count, const char* const* words);

}  // namespace gguf64::cli
