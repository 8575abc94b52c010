// What a front end says of the entry's arguments and results, and the driver reads.
#pragma once

#include "mlir/IR/Builders.h"

namespace faltung::stablehlo {

inline constexpr llvm::StringLiteral nameAttribute = "faltung.name";
/// On the function: files of results have the results' names as their keys.
inline constexpr llvm::StringLiteral namesResultsAttribute = "faltung.names_results";

/// Marks a result as a check, and holds its message (docs/runtime.md).
inline constexpr llvm::StringLiteral checkAttribute = "faltung.check";
/// "index" or "value".
inline constexpr llvm::StringLiteral checkKindAttribute = "faltung.check_kind";

inline mlir::DictionaryAttr attributesOfCheck(mlir::Builder &builder, llvm::StringRef message,
                                              llvm::StringRef kind) {
  return builder.getDictionaryAttr({{checkAttribute, builder.getStringAttr(message)},
                                    {checkKindAttribute, builder.getStringAttr(kind)}});
}

} // namespace faltung::stablehlo
