#include "Signals.h"

#include "runtime/OutputFile.h"

#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <string_view>
#include <unistd.h>

namespace faltung::tool {
namespace {

void say(std::string_view text) {
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void reportCrash(int /*signal*/) {
  runtime::OutputFile::removeTemporaries();
  say("error: Faltung has crashed\nnote: this is a bug in Faltung, not in the model; please report "
      "it\n");
  // The trace is not safe to take in a handler, and must not hang the process.
  alarm(20);
  llvm::sys::PrintStackTrace(llvm::errs(), 16);
  _exit(3);
}

void reportLostMapping(int /*signal*/) {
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

void handleOnce(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND;
  sigaction(signal, &action, nullptr);
}

} // namespace

void installSignalHandlers() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (int signal : {SIGSEGV, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    handleOnce(signal, reportCrash);
  handleOnce(SIGBUS, reportLostMapping);
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (struct sigaction inherited{};
        sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
      std::signal(signal, endCleanly);
}

} // namespace faltung::tool
