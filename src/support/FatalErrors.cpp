#include "support/FatalErrors.h"

#include "runtime/ForkDelay.h"

#include "llvm/Support/ErrorHandling.h"

#include <csetjmp>
#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <stdexcept>
#include <system_error>

namespace faltung {
namespace {

/// MLIR and LLVM recurse over nesting and over chains of values, and a host's thread may have
/// little stack.
constexpr size_t stackBytes = size_t{128} << 20;

struct Job {
  llvm::function_ref<void()> body;
  bool delaysForks = runtime::ForkDelay::isHeldByThisThread();
  std::jmp_buf escape{};
  std::optional<std::string> fatalError;
  std::exception_ptr exception;
};

thread_local Job *currentJob = nullptr;

void leaveJob(void * /*userData*/, const char *reason, bool /*generateCrashDiagnostic*/) {
  if (currentJob)
    raiseFatalError(reason);
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

void *runJob(void *pointer) {
  currentJob = static_cast<Job *>(pointer);
  if (currentJob->delaysForks)
    runtime::ForkDelay::inherit();
  if (setjmp(currentJob->escape) != 0)
    return nullptr;
  try {
    currentJob->body();
  } catch (...) {
    currentJob->exception = std::current_exception();
  }
  return nullptr;
}

} // namespace

std::optional<std::string> catchFatalError(llvm::function_ref<void()> body) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::install_fatal_error_handler(leaveJob);
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { throw std::bad_alloc(); });
  });

  Job job{.body = body};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread{};
  int code = pthread_create(&thread, &attributes, runJob, &job);
  pthread_attr_destroy(&attributes);
  if (code != 0)
    throw std::system_error(code, std::generic_category(), "cannot start the compiler's thread");
  pthread_join(thread, nullptr);
  if (job.exception)
    std::rethrow_exception(job.exception);
  return job.fatalError;
}

void raiseFatalError(const std::string &reason) {
  if (!currentJob)
    throw std::logic_error(reason);
  currentJob->fatalError = reason;
  // Jumps rather than throws: unwinding would run destructors on half-changed IR.
  std::longjmp(currentJob->escape, 1);
}

} // namespace faltung
