#include <fcntl.h>

#include <cstdlib>
#include <new>

#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "cli/signals.hpp"
#include "kernels/backend.hpp"

namespace gguf64::cli {
namespace {

/// A standard stream that is closed would give its number to the next file opened, and the log or the results would go
/// there. Its stand-in is open the wrong way, so using it still fails.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

Status run(const HelpCommand& help, const Common& /*common*/, Console& console) {
  console.print(help.text);
  return Status::kDone;
}

Status dispatch(int count, const char* const* words, Console& console) {
  Arguments arguments = parse_arguments(count, words);
  arguments.common.execution.observer = &console;
  console.set_verbosity(arguments.common.verbosity);
  for (const std::string& warning : arguments.warnings) console.warn(warning);
  if (const std::string name(environment("GGUF64_SIMD")); !name.empty()) use_instruction_set(name);
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);  // CUDA starts sooner, and the bus is the limit either way.
  handle_signals();
  return std::visit([&](const auto& command) { return run(command, arguments.common, console); }, arguments.command);
}

Status dispatch_or_report(int count, const char* const* words, Console& console) {
  try {
    return dispatch(count, words, console);
  } catch (const DataError& error) {
    console.error(message_of(error));
    return Status::kBadData;
  } catch (const UsageError& error) {
    console.error(message_of(error));
    return Status::kBadUsage;
  } catch (const ClosedPipeError&) {  // NOLINT(bugprone-empty-catch): a reader such as head has all that it wants.
  } catch (const DeviceError& error) {
    console.error(message_of(error) + "; --device cpu needs no GPU");
  } catch (const Error& error) {
    console.error(message_of(error));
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
  gguf64::cli::occupy_standard_streams();
  gguf64::cli::Console console;
  const gguf64::cli::Status verdict = gguf64::cli::dispatch_or_report(count, words, console);
  return static_cast<int>(graver(verdict, console.status()));
}
