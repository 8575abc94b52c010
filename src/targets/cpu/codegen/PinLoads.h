#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace faltung::cpu {

/// Keeps the vector loads of a loop with many accumulators in their order. LLVM's x86 back end
/// gathers loads of neighbouring addresses in one place, and so loads the next step's weights while
/// this step's still take the last free registers. Must come after LLVM's optimisations.
void pinLoads(llvm::Function &function);

} // namespace faltung::cpu
