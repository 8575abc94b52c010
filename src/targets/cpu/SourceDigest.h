#pragma once

namespace faltung::cpu {

/// Stands for the sources, and the version of LLVM, that turn a kernel op into code. Unlike
/// `identifyBuild` it is the same in the command and the library, so it can go into an artifact.
extern const char *const sourceDigest;

} // namespace faltung::cpu
