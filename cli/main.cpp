#include <cstdlib>
#include <new>

#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "cli/signals.hpp"
#include "kernels/backend.hpp"

namespace gguf64::cli {
namespace {

Status run(const HelpCommand& help, const Common& /*common*/, Console& console) {
  console.print(help.text);
  return Status::kDone;
}

Status dispatch(int count, const char* const* words, Console& console) {
  Arguments arguments = parse_arguments(count, words);
  arguments.common.execution.observer = &console;
  console.set_verbosity(arguments.common.verbosity);
  if (const std::string name(environment("GGUF64_SIMD")); !name.empty()) use_instruction_set(name);
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);  // CUDA starts sooner, and the bus is the limit either way.
  handle_signals();
  return std::visit([&](const auto& command) { return run(command, arguments.common, console); }, arguments.command);
}

Status dispatch_or_report(int count, const char* const* words, Console& console) {
  try {
    return dispatch(count, words, console);
  } catch (const DataError& error) {
    console.error(error.what());
    return Status::kBadData;
  } catch (const UsageError& error) {
    console.error(error.what());
    return Status::kBadUsage;
  } catch (const DeviceError& error) {
    console.error(error.what() + std::string("; --device cpu needs no GPU"));
  } catch (const std::bad_alloc&) {
    console.error("out of memory; lower --memory or --threads");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return Status::kNoVerdict;
}

}  // namespace
}  // namespace gguf64::cli

int main(int count, char** words) {
  gguf64::cli::Console console;
  const gguf64::cli::Status verdict = gguf64::cli::dispatch_or_report(count, words, console);
  return static_cast<int>(graver(verdict, console.status()));
}
