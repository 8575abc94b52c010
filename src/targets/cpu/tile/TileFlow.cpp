#include "targets/cpu/tile/TileFlow.h"

#include "targets/cpu/tile/Joins.h"
#include "targets/cpu/tile/PartConversion.h"
#include "targets/cpu/tile/TileOps.h"
#include "targets/cpu/tile/ValueGroups.h"

using namespace mlir;

namespace faltung::tile {

LogicalResult checkTilesAreTraceable(Operation *root, StringRef action,
                                     function_ref<bool(Value)> matters) {
  auto isAtStake = [&](Value value) { return isa<TileType>(value.getType()) && matters(value); };
  bool traceable = true;
  root->walk([&](Operation *op) {
    if (isa_and_present<TileDialect>(op->getDialect()) || isStructuredControlFlow(op) ||
        isElementwise(op) || !getJoins(op).empty())
      return;
    bool uses = llvm::any_of(op->getOperands(), isAtStake);
    bool defines = llvm::any_of(op->getResults(), isAtStake);
    for (Region &region : op->getRegions())
      defines |= llvm::any_of(region.getArguments(), isAtStake);
    if (!uses && !defines)
      return;
    op->emitError() << "cannot " << action << " a tile that "
                    << (uses ? "is used by" : "comes from") << " '" << op->getName()
                    << "'; only tile ops, selects, scf and cf can carry one";
    traceable = false;
  });
  return success(traceable);
}

ColumnStrides::ColumnStrides(Operation *root) {
  ValueGroups groups;
  SmallVector<Value> tiles;
  auto flow = [&](Value from, Value to) {
    if (isa<TileType>(from.getType())) {
      groups.unite(from, to);
      tiles.push_back(to);
    }
  };
  SmallVector<std::pair<Value, int64_t>> creations;
  root->walk([&](Operation *op) {
    if (auto create = dyn_cast<CreateOp>(op))
      creations.emplace_back(create, create.getStrides() ? create.getStrides()->back() : 1);
    else if (auto create = dyn_cast<CreateRowsOp>(op))
      creations.emplace_back(create, create.getStrides().back());
    else if (isa<AdvanceOp>(op) || isElementwise(op))
      for (Value operand : op->getOperands())
        flow(operand, op->getResult(0));
    for (const Join &join : getJoins(op))
      for (Value target : join.targets)
        flow(join.source->get(), target);
  });

  DenseMap<unsigned, std::optional<int64_t>> byGroup;
  for (auto [tile, stride] : creations) {
    std::optional<int64_t> &known =
        byGroup.try_emplace(groups.getGroup(tile), stride).first->second;
    if (known != stride)
      known = std::nullopt;
    tiles.push_back(tile);
  }
  for (Value tile : tiles)
    strides[tile] = byGroup.lookup(groups.getGroup(tile));
}

} // namespace faltung::tile
