#include "graph/axes/Rules.h"

#include "stablehlo/ops/BinaryOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

Shape Piece::shape() const { return passage.axis.resized(passage.op->getResult(0), range.size()); }

WindowAxis Piece::window() const {
  const Reach &reach = *passage.operands.front();
  return passage.isSeparable ? reach.window : reach.windowFor(range);
}

Operation *Piece::clone() const {
  Operation *copy = b.builder.clone(*passage.op);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(tensorTypeOf(result).clone(shape()));
  return copy;
}

const Rule *findRule(OperationName op) {
  static const Rule elementwise{
      [](Operation *op, Axis axis) { return Passages{along(op, axis, axis.dimension)}; },
      [](const Piece &piece) { return Piece::Results(piece.clone()->getResults()); }};
  static const Rules rules = [] {
    Rules rules;
    // They lack the trait, since some of their operands may be scalars.
    for (StringRef name : {SelectOp::getOperationName(), ClampOp::getOperationName()})
      rules.byName[name] = elementwise;
    addSourceRules(rules);
    addShapeRules(rules);
    addSlicingRules(rules);
    addIndexingRules(rules);
    addReductionRules(rules);
    addContractionRules(rules);
    return rules;
  }();
  if (op.hasTrait<OpTrait::Elementwise>())
    return &elementwise;
  auto found = rules.byName.find(op.getStringRef());
  return found == rules.byName.end() ? nullptr : &found->second;
}

Passage alongEach(Operation *op, Axis axis, ArrayRef<std::optional<int64_t>> dimensions,
                  const WindowAxis &window) {
  Passage passage{.op = op, .axis = axis, .isSeparable = window == WindowAxis()};
  for (auto [operand, dimension] : llvm::zip_equal(op->getOperands(), dimensions)) {
    std::optional<Reach> &reach = passage.operands.emplace_back();
    if (dimension) {
      Axis own{*dimension, axis.runs};
      reach = Reach{.axis = own, .length = own.lengthIn(operand), .window = window};
    }
  }
  return passage;
}

Passage along(Operation *op, Axis axis, int64_t dimension, const WindowAxis &window) {
  auto dimensionOf = [&](Value x) { return shapeOf(x).empty() ? whole : std::optional(dimension); };
  return alongEach(op, axis, llvm::map_to_vector(op->getOperands(), dimensionOf), window);
}

std::optional<int64_t> indexOf(ArrayRef<int64_t> dimensions, int64_t dimension) {
  const int64_t *found = llvm::find(dimensions, dimension);
  return found == dimensions.end() ? std::nullopt : std::optional(found - dimensions.begin());
}

} // namespace faltung::graph
