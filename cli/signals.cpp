#include "cli/signals.hpp"

#include <csignal>
#include <thread>

#include "io/temporary.hpp"

namespace gguf64::cli {

void handle_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t interruptions;
  sigemptyset(&interruptions);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&interruptions, signal);  // nohup keeps its meaning.
  }
  pthread_sigmask(SIG_BLOCK, &interruptions, nullptr);
  std::thread([interruptions] {
    int signal = 0;
    sigwait(&interruptions, &signal);
    abandon_outputs();
    // Ending by the signal itself is what tells a shell to stop its script.
    pthread_sigmask(SIG_UNBLOCK, &interruptions, nullptr);
    std::raise(signal);
    std::_Exit(128 + signal);  // A container's first process is immune to its own signals.
  }).detach();
}

}  // namespace gguf64::cli
