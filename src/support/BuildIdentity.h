#pragma once

#include <string>

namespace faltung {

/// Differs between any two builds of the compiler. It covers Faltung's own code, and LLVM's where
/// that is a shared library.
const std::string &identifyBuild();

} // namespace faltung
