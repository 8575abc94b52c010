#pragma once

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace faltung::cpu {

/// Keeps the registers of a wide vector in step through a polynomial. LLVM's x86 back end would
/// finish one before it starts the next, and the core then waits for each multiply-add, since it
/// does not look that far ahead. Must come after LLVM's optimisations.
void interleaveChains(llvm::Function &function, int64_t vectorBytes);

} // namespace faltung::cpu
