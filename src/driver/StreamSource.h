#pragma once

#include "driver/Compilation.h"

namespace faltung {

/// Gives the entry of a model that is still as it was read a body with loops, if it would pass the
/// memory limit of the options once `rewrite` has had it. Its signature, its attributes and the
/// model's other public functions stay. Gives a line for the user, or nothing if the model fits as
/// it is. Throws if no plan fits.
std::optional<std::string>
streamSource(Compilation &compilation,
             llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp)> rewrite);

} // namespace faltung
