// The parts of faltung._compiler, each in the file of its name.
#pragma once

#include "Builder.h"

namespace faltung::python {

nb::class_<Builder> defineBuilder(nb::module_ &module);
void defineRecipes(nb::class_<Builder> builder);
void defineCompile(nb::module_ &module);
void defineOnnx(nb::module_ &module);

} // namespace faltung::python
