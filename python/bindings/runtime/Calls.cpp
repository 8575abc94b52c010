#include "Calls.h"

#include "Interpreter.h"
#include "InterruptWatch.h"

#include <optional>

namespace nb = nanobind;
using namespace faltung::runtime;

namespace faltung::python {
namespace {

/// Lives as long as the process.
PyObject *progressVariable = nullptr;

/// A stretch of work without the GIL, from which Python can be visited.
class Absence {
public:
  Absence() { leave(); }

  /// Runs `action`, which says whether it has raised nothing. Python code may change the signal
  /// handlers or make other calls, so nothing is watched meanwhile.
  template <typename Action>
  void visit(const Action &action) {
    if (hasRaised)
      return;
    release.reset();
    watch.reset();
    surviveExit([&] { hasRaised = !action(); });
    leave();
  }

  bool isInterrupted() const { return watch->flag() && *watch->flag(); }
  bool isWatching() const { return watch->flag() != nullptr; }

  /// Whether an exception is set in the thread's state.
  std::atomic<bool> hasRaised = false;

  /// Takes the GIL back, and throws that exception.
  void end() {
    release.reset();
    if (hasRaised)
      throw nb::python_error();
  }

private:
  void leave() {
    watch.emplace();
    // A signal may have come just before the watch.
    hasRaised = hasRaised || PyErr_CheckSignals() != 0;
    release.emplace();
  }

  std::optional<InterruptWatch> watch;
  std::optional<GilRelease> release;
};

} // namespace

void runAttended(const std::function<void(const CallOptions &)> &work, nb::handle onProgress) {
  Absence absence;
  CallOptions options{.cancelled = &absence.hasRaised};
  if (absence.isWatching())
    options.attend = [&] {
      if (absence.isInterrupted())
        absence.visit([] { return PyErr_CheckSignals() == 0; });
    };
  if (!onProgress.is_none())
    options.onProgress = [&](const Progress &progress) {
      absence.visit([&] {
        return nb::steal(PyObject_CallFunction(onProgress.ptr(), "dd", progress.fraction,
                                               progress.secondsLeft))
            .is_valid();
      });
    };
  try {
    work(options);
  } catch (...) {
    absence.end();
    throw;
  }
  absence.end();
}

nb::object currentProgressCallback() {
  PyObject *callback = nullptr;
  if (PyContextVar_Get(progressVariable, Py_None, &callback) != 0)
    throw nb::python_error();
  return nb::steal(callback);
}

void defineProgress(nb::module_ &module) {
  progressVariable = PyContextVar_New("faltung.progress", nullptr);
  if (!progressVariable)
    throw nb::python_error();
  module.attr("progress_callback") = nb::borrow(progressVariable);
}

} // namespace faltung::python
