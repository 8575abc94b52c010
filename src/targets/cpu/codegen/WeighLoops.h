#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace faltung::cpu {

/// Records how often each loop runs. Otherwise LLVM takes the deepest loops for the hottest, and
/// keeps the constants of a short transform in registers at the cost of a product's accumulators.
void weighLoops(llvm::Function &function);

} // namespace faltung::cpu
