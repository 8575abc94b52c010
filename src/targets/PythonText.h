// For the targets that write a Python program.
#pragma once

#include "targets/Target.h"

#include "mlir/IR/Location.h"
#include "mlir/IR/Types.h"

#include <string>
#include <vector>

namespace faltung {

std::string pythonString(llvm::StringRef text);
std::string pythonList(llvm::ArrayRef<int64_t> numbers);

/// Such as "bfloat16" or "uint8".
std::string elementName(mlir::Type element);
std::string torchType(mlir::Type element);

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

/// The program looks a weight up under the key that its file has for it, or else under the
/// argument's recorded name, or else as `arg0`, `arg1`, ...
std::vector<std::string> argumentNames(const Job &job);

/// Where in the model an op comes from, without the paths of this machine. It may be empty.
std::string describeSavedLocation(mlir::Location location);

/// `Target::package` for code that is the whole program.
std::vector<File> packageProgram(std::vector<Code> codes, const Job &job);

} // namespace faltung
