#pragma once

#include "mlir/IR/BuiltinAttributes.h"

#include <string>

namespace faltung::ttnn {

std::string pythonString(llvm::StringRef text);
std::string pythonList(llvm::ArrayRef<int64_t> numbers);

/// A float or an int, whichever suits tensors of `element`.
std::string pythonNumber(double value, mlir::Type element);

/// The same for `ttnn.full`, which takes a ui32 by the bits of a signed number.
std::string pythonFill(double value, mlir::Type element);

std::string torchType(mlir::Type element);
std::string ttnnType(mlir::Type element);

/// Text that is safe in a comment: valid UTF-8 on one line.
std::string commentText(llvm::StringRef text);

std::string indentation(size_t depth);

/// Something like `head(a, b)`, which can be spread over several lines.
struct Bracketed {
  std::string head; ///< With the opening bracket.
  llvm::SmallVector<std::string> items;
  std::string tail = ")";

  /// As a statement that is indented `depth` times, with its newline.
  std::string asStatement(llvm::StringRef prefix, size_t depth) const;
};

} // namespace faltung::ttnn
