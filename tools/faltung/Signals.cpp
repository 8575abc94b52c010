#include "Signals.h"

#include "runtime/OutputFile.h"

#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <csignal>
#include <string_view>
#include <unistd.h>

namespace faltung::tool {
namespace {

void say(std::string_view text) {
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

/// Threads tend to meet a fault together. One reports it and ends the process, and the others wait.
void returnOnlyToFirstFault() {
  static std::atomic<pid_t> reporter;
  pid_t first = 0;
  if (reporter.compare_exchange_strong(first, gettid()))
    return;
  // The report itself has crashed.
  if (first == gettid())
    _exit(3);
  while (true)
    pause();
}

void reportCrash(int /*signal*/) {
  returnOnlyToFirstFault();
  runtime::OutputFile::removeTemporaries();
  say("error: Faltung has crashed\nnote: this is a bug in Faltung, not in the model; please report "
      "it\n");
  // The trace is not safe to take in a handler, and must not hang the process.
  alarm(20);
  llvm::sys::PrintStackTrace(llvm::errs(), 16);
  _exit(3);
}

void reportLostMapping(int /*signal*/) {
  returnOnlyToFirstFault();
  runtime::OutputFile::removeTemporaries();
  say("error: a file was cut short or became unreadable while it was in use\n");
  _exit(1);
}

void endCleanly(int signal) {
  // Files are made on the main thread, which must not go on to make another.
  if (gettid() != getpid()) {
    tgkill(getpid(), getpid(), signal);
    return;
  }
  runtime::OutputFile::removeTemporaries();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handleFault(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

} // namespace

void installSignalHandlers() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (int signal : {SIGSEGV, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    handleFault(signal, reportCrash);
  handleFault(SIGBUS, reportLostMapping);
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (struct sigaction inherited{};
        sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
      std::signal(signal, endCleanly);
}

} // namespace faltung::tool
