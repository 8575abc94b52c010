// What both extension modules ask of Python: to run on meanwhile, and to raise Faltung's errors.
#pragma once

#include <nanobind/nanobind.h>

#include <unistd.h>

namespace faltung::python {

/// An interpreter that is exiting ends a daemon thread by unwinding it when it takes the GIL, which
/// aborts the process under nanobind's own gil_scoped_release. Python 3.14 also lets the thread
/// wait.
template <typename Action>
void surviveExit(const Action &action) {
  try {
    action();
  } catch (...) {
    while (true)
      pause();
  }
}

/// Other Python threads run while one lives.
class GilRelease {
public:
  GilRelease() : state(PyEval_SaveThread()) {}
  GilRelease(const GilRelease &) = delete;
  GilRelease &operator=(const GilRelease &) = delete;
  ~GilRelease() {
    surviveExit([&] { PyEval_RestoreThread(state); });
  }

private:
  PyThreadState *state;
};

/// Makes the exception for a `faltung_error_kind` the one that Python is raising.
inline void setPythonError(int kind, const char *message) {
  nanobind::object exception = nanobind::module_::import_("faltung.errors")
                                   .attr("exception_for")(kind, nanobind::bytes(message));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

} // namespace faltung::python
