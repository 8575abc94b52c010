#include "graph/MergeEqualOps.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;

namespace faltung::graph {
namespace {

using HashedOp = std::pair<Operation *, unsigned>;

struct EqualOps : llvm::DenseMapInfo<HashedOp> {
  static unsigned getHashValue(const HashedOp &op) { return op.second; }

  static bool isEqual(const HashedOp &a, const HashedOp &b) {
    auto isReal = [](const HashedOp &op) { return op != getEmptyKey() && op != getTombstoneKey(); };
    return a == b || (a.second == b.second && isReal(a) && isReal(b) &&
                      OperationEquivalence::isEquivalentTo(a.first, b.first,
                                                           OperationEquivalence::IgnoreLocations));
  }
};

class Merger {
public:
  /// Gives a hash of the op's regions.
  llvm::hash_code mergeInside(Operation *parent, unsigned depth) {
    llvm::hash_code contents(0);
    for (Region &region : parent->getRegions()) {
      for (Block &block : region) {
        Table::ScopeTy scope(earlier);
        for (BlockArgument argument : block.getArguments())
          hashes[argument] = llvm::hash_combine(depth, argument.getArgNumber());
        for (Operation &op : llvm::make_early_inc_range(block))
          contents = llvm::hash_combine(contents, merge(&op, depth));
      }
    }
    return contents;
  }

private:
  using Table = llvm::ScopedHashTable<HashedOp, Operation *, EqualOps>;

  llvm::hash_code merge(Operation *op, unsigned depth) {
    llvm::hash_code contents = op->hasTrait<OpTrait::IsIsolatedFromAbove>()
                                   ? Merger().mergeInside(op, 0)
                                   : mergeInside(op, depth + 1);
    llvm::hash_code hash = llvm::hash_combine(
        contents,
        OperationEquivalence::computeHash(
            op, [&](Value operand) { return llvm::hash_code(hashes.lookup(operand)); },
            OperationEquivalence::ignoreHashValue, OperationEquivalence::IgnoreLocations));
    if (op->getNumResults() == 0)
      return hash;
    HashedOp key(op, static_cast<unsigned>(hash));
    if (!isMemoryEffectFree(op)) {
      hash = llvm::hash_value(op);
    } else if (Operation *equal = earlier.lookup(key)) {
      if (isa<UnknownLoc>(equal->getLoc()))
        equal->setLoc(op->getLoc());
      op->replaceAllUsesWith(equal);
      op->erase();
      return hash;
    } else {
      earlier.insert(key, op);
    }
    for (OpResult result : op->getResults())
      hashes[result] = llvm::hash_combine(hash, result.getResultNumber());
    return hash;
  }

  Table earlier;
  /// Equal for values that are computed alike, also in two regions.
  DenseMap<Value, size_t> hashes;
};

} // namespace

void mergeEqualOpsBelow(Operation *root) { Merger().mergeInside(root, 0); }

LogicalResult mergeEqualOps(ModuleOp module) {
  mergeEqualOpsBelow(module);
  return success();
}

} // namespace faltung::graph
