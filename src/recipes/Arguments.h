// What recipes ask of their arguments. A failure is a mistake of the recipe, which is named.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

class Arguments {
public:
  Arguments(llvm::StringRef recipe, stablehlo::Tensor x) : recipe(recipe), x(x) {}

  [[noreturn]] void fail(const llvm::Twine &message) const {
    x.builder().fail(recipe + ": " + message);
  }

  /// `kind` is an ElementKind.
  void refuseElements(unsigned kind) const;

  /// `count` axes of the operand, which must ascend. An empty list stands for the last ones.
  stablehlo::Shape axes(llvm::ArrayRef<int64_t> given, size_t count) const;

  /// `count` numbers from `least` up to the limit of a size. If there is a default, an empty list
  /// stands for that.
  stablehlo::Shape list(llvm::StringRef name, llvm::ArrayRef<int64_t> given, size_t count,
                        int64_t least, std::optional<int64_t> byDefault = std::nullopt) const;

  /// The operand's shape, with `sizes` along `axes`.
  stablehlo::Shape resultShape(llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<int64_t> sizes) const;

  /// Refuses a table of positions or weights that would exhaust the compiler's memory.
  void requireRoomFor(llvm::ArrayRef<int64_t> tableShape) const;

private:
  llvm::StringRef recipe;
  stablehlo::Tensor x;
};

} // namespace faltung::recipes
