// faltung._compiler: faltung/compiler.h, and with it LLVM. _compiler.pyi documents it.
#include "Parts.h"

namespace faltung::python {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is nanobind's.
NB_MODULE(_compiler, module) {
  nb::set_leak_warnings(false);
  defineRecipes(defineBuilder(module));
  defineCompile(module);
  defineOnnx(module);
}

} // namespace faltung::python
