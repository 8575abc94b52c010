// Short names for IR, which are equal in any process and context only if the IR is.
#pragma once

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace faltung {

/// Twenty bytes, which need not be text.
std::string fingerprintOf(llvm::ArrayRef<llvm::StringRef> parts);

/// Remembers the types and attributes that it has met, so one should serve many ops of a context.
/// One thread at a time may use it.
class Fingerprints {
public:
  /// Of all that is in the regions of `op`, but for locations. They must read no value from
  /// outside. The op's own name and attributes do not count, so neither does the name of a
  /// function.
  std::string ofBody(mlir::Operation *op);
  std::string of(mlir::Attribute attribute);
  std::string of(mlir::Type type);

private:
  const std::string &find(mlir::Attribute attribute);
  const std::string &find(mlir::Type type);
  std::string compute(mlir::Attribute attribute);
  template <typename Printable>
  std::string ofText(Printable printable);

  /// Setting one up takes longer than printing most attributes.
  std::optional<mlir::AsmState> printing;
  llvm::DenseMap<const void *, std::string> known;
};

} // namespace faltung
