#include "InterruptWatch.h"

#include <csignal>
#include <unistd.h>

namespace faltung::python {
namespace {

std::atomic<bool> interrupted{false};
struct sigaction previous;

void onInterrupt(int signal, siginfo_t *info, void *context) {
  if (previous.sa_flags & SA_SIGINFO)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
  interrupted = true;
}

} // namespace

InterruptWatch::InterruptWatch() {
  struct sigaction action{};
  if (gettid() != getpid() || sigaction(SIGINT, nullptr, &action) != 0 ||
      action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL)
    return;
  // Ours is already there in a child that another thread forked during a call.
  if (action.sa_sigaction != onInterrupt)
    previous = action;
  interrupted = false;
  action.sa_flags |= SA_SIGINFO;
  action.sa_sigaction = onInterrupt;
  isWatching = sigaction(SIGINT, &action, nullptr) == 0;
}

InterruptWatch::~InterruptWatch() {
  if (isWatching)
    sigaction(SIGINT, &previous, nullptr);
}

const std::atomic<bool> *InterruptWatch::flag() const {
  return isWatching ? &interrupted : nullptr;
}

} // namespace faltung::python
