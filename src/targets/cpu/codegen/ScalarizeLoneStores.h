#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace faltung::cpu {

/// Replaces each masked store of one known lane by a store of that element. With AVX-512, LLVM 22
/// does so itself but forgets a truncation that it has merged into the store, and so overwrites the
/// elements behind. Must come after LLVM's optimisations, whose unrolling makes masks constant.
void scalarizeLoneStores(llvm::Function &function);

} // namespace faltung::cpu
