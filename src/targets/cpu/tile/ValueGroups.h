#pragma once

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntEqClasses.h"

namespace faltung::tile {

/// Disjoint sets of values. A value that was never united is a set of its own.
class ValueGroups {
public:
  void unite(mlir::Value a, mlir::Value b) { classes.join(getNumber(a), getNumber(b)); }

  /// The same for all members of a set, as long as nothing more is united.
  unsigned getGroup(mlir::Value value) { return classes.findLeader(getNumber(value)); }

private:
  unsigned getNumber(mlir::Value value) {
    unsigned number = numbers.try_emplace(value, numbers.size()).first->second;
    classes.grow(numbers.size());
    return number;
  }

  llvm::DenseMap<mlir::Value, unsigned> numbers;
  llvm::IntEqClasses classes;
};

} // namespace faltung::tile
