// Reading shares SIGBUS with the program around it.
#include <gtest/gtest.h>

#include <csignal>

#include "tests/support/model_builder.hpp"

#include "io/file_store.hpp"

namespace gguf64::testing {
namespace {

volatile std::sig_atomic_t foreign_signals = 0;

/// Succeeds if the program's handler hears each signal that is its own, and a file that then shrinks is still an error.
int survive_foreign_signals() {
  std::signal(SIGBUS, [](int) { foreign_signals = foreign_signals + 1; });
  const ScratchFolder folder;
  std::ofstream(folder / "file") << std::string(64 * kKiB, 'x');
  const FileStore file(folder / "file");
  Reader reader;
  const volatile u8* bytes = reader.handle(file).view(0, file.size()).data();
  std::raise(SIGBUS);
  std::raise(SIGBUS);
  std::filesystem::resize_file(file.path(), 0);
  alarm(30);  // A handler that cannot mend the fault would meet it for ever.
  const u8 lost = bytes[32 * kKiB];
  try {
    reader.require_intact();
  } catch (const Error&) {
    return foreign_signals == 2 && lost == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  return EXIT_FAILURE;
}

TEST(InputDeathTest, AForeignBusErrorLeavesOurHandlerInPlace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, in which nothing has been mapped yet.
  EXPECT_EXIT(std::_Exit(survive_foreign_signals()), ::testing::ExitedWithCode(EXIT_SUCCESS), "");
}

}  // namespace
}  // namespace gguf64::testing
