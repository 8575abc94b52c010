#include "targets/cpu/tile/SplitAnalysis.h"

#include "targets/cpu/tile/Joins.h"
#include "targets/cpu/tile/PartConversion.h"
#include "targets/cpu/tile/TileOps.h"
#include "targets/cpu/tile/ValueGroups.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::tile {
namespace {

/// Ranks the element types of a group for the choice of its pieces. Accumulators must fill their
/// registers exactly, and floats matter more than the masks and indices beside them.
std::tuple<bool, bool, unsigned> getImportance(Value value, Type element) {
  return {isa_and_present<MacOp>(value.getDefiningOp()), isa<FloatType>(element),
          element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0};
}

Type getElementType(Type matrix) {
  if (auto tile = dyn_cast<TileType>(matrix))
    return tile.getElementType();
  return cast<VectorType>(matrix).getElementType();
}

class SplitAnalysis {
public:
  explicit SplitAnalysis(Operation *root) {
    root->walk([&](Operation *op) { visit(op); });
    // Which loads take part depends on their tiles, so tiles are settled first.
    uniteAlongEdges();
    DenseSet<unsigned> splitTiles = getMarkedGroups();
    llvm::erase_if(
        accesses, [&](auto access) { return !splitTiles.contains(groups.getGroup(access.first)); });
    for (auto [tile, contents] : accesses) {
      if (auto load = contents.getDefiningOp<LoadOp>(); load && load.getTile() == tile)
        members.insert(contents);
      edges.emplace_back(contents, tile);
    }
    uniteAlongEdges();
  }

  DenseMap<Value, Shape> choosePieces(NativeShape nativeShape) {
    DenseSet<unsigned> split = getMarkedGroups();
    DenseMap<unsigned, Value> leaders;
    auto importance = [](Value v) { return getImportance(v, getElementType(v.getType())); };
    for (Value value : members) {
      Value &leader = leaders.try_emplace(groups.getGroup(value), value).first->second;
      if (importance(value) > importance(leader))
        leader = value;
    }
    DenseMap<Value, Shape> pieces;
    for (Value value : members)
      if (unsigned group = groups.getGroup(value); split.contains(group))
        pieces[value] = nativeShape(getElementType(leaders[group].getType()));
    return pieces;
  }

private:
  void visit(Operation *op) {
    for (const Join &join : getJoins(op)) {
      for (Value target : join.targets) {
        flow(join.source->get(), target);
        flow(join.targets.front(), target);
      }
    }
    if (isa<CreateOp, CreateRowsOp>(op)) {
      members.insert(op->getResult(0));
      if (op->hasAttr("decompose"))
        marked.push_back(op->getResult(0));
    } else if (auto load = dyn_cast<LoadOp>(op)) {
      accesses.emplace_back(load.getTile(), load);
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      accesses.emplace_back(store.getTile(), store.getValue());
    } else if (isa<AdvanceOp, MacOp, vector::BroadcastOp>(op) || isElementwise(op)) {
      for (Value operand : op->getOperands())
        flow(operand, op->getResult(0));
    }
  }

  void flow(Value from, Value to) {
    if (!isMatrix(from.getType()) || !isMatrix(to.getType()))
      return;
    members.insert(to);
    // A tile cannot be cut after the fact, so it follows its users wherever it comes from.
    if (isa<TileType>(from.getType()))
      members.insert(from);
    edges.emplace_back(from, to);
  }

  void uniteAlongEdges() {
    for (auto [from, to] : edges)
      if (members.contains(from))
        groups.unite(from, to);
  }

  DenseSet<unsigned> getMarkedGroups() {
    DenseSet<unsigned> result;
    for (Value tile : marked)
      result.insert(groups.getGroup(tile));
    return result;
  }

  /// The values that can be computed piece by piece.
  SetVector<Value> members;
  SmallVector<std::pair<Value, Value>> edges;
  /// Pairs of a tile and what is loaded from or stored to it.
  SmallVector<std::pair<Value, Value>> accesses;
  SmallVector<Value> marked;
  ValueGroups groups;
};

} // namespace

bool isMatrix(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getRank() == 2 && !vector.isScalable() : isa<TileType>(type);
}

Shape getShape(Type matrix) {
  if (auto tile = dyn_cast<TileType>(matrix))
    return {tile.getRows(), tile.getColumns()};
  auto vector = cast<VectorType>(matrix);
  return {vector.getDimSize(0), vector.getDimSize(1)};
}

DenseMap<Value, Shape> analyzeSplits(Operation *root, NativeShape nativeShape) {
  return SplitAnalysis(root).choosePieces(nativeShape);
}

} // namespace faltung::tile
