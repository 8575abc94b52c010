#pragma once

#include "runtime/Program.h"
#include "runtime/Tensor.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <functional>

namespace faltung::stablehlo {

/// Values for arguments of a model's entry that are parameters or constants, by their position.
struct Weights {
  /// What the user's file calls each, where that is known.
  std::vector<std::string> keys;
  /// Gives a place for each argument, which is empty where there is no value. It can be costly, so
  /// only what needs the values calls it.
  std::function<runtime::ArgumentValues(const runtime::Signature &)> load =
      [](const runtime::Signature &signature) {
        return runtime::ArgumentValues(signature.arguments.size());
      };
};

/// What a reader gives. Code is made from the module alone, so the weights are stored once, and
/// other weights need no other code.
struct Model {
  /// Verified. A value that a reader must know, such as a shape, is a constant in it.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Weights weights;
  /// The module, and nothing else, as a file that `readModule` takes. Code is cached under it, and
  /// a compiled model stores it. A reader of another format leaves it null, which stands for the
  /// module's text.
  std::shared_ptr<const runtime::InputFile> source;
};

} // namespace faltung::stablehlo
