#pragma once

#include "mlir/IR/MLIRContext.h"
#include "mlir/Support/LLVM.h"

#include <string>

namespace faltung::stablehlo {

/// Respells what other versions of MLIR and StableHLO write, for which the parser has no hook:
///
///   permutation = dense<[1, 0]> : tensor<2xi64>   becomes   permutation = array<i64: 1, 0>
///   dense<"0x0100..."> : tensor<200xi1>           gets a bit for each element, not a byte
///
/// The rest keeps its line, and its column unless a longer spelling precedes it. Mistakes are left
/// for the parser to report. The text must have passed `checkText`.
std::string respellText(llvm::StringRef text, mlir::MLIRContext &context);

} // namespace faltung::stablehlo
