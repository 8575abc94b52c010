#include "onnx/export/Converter.h"

#include "onnx/DataTypes.h"
#include "support/Invariant.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// What is no larger is stored, however little it is made from.
constexpr int64_t maxMadeElements = 1 << 20, maxRepeatedElements = 1 << 12;

bool isWritable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !isa<ComplexType>(tensor.getElementType()) &&
         dataTypeOf(tensor.getElementType());
}

/// The first type of an op that ONNX lacks, or null.
Type findUnwritable(Operation *op) {
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (!isWritable(type))
      return type;
  return {};
}

SetVector<Value> inputsOf(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

} // namespace

void Converter::markKnown(Value argument) { sourceCounts[argument] = productOf(shapeOf(argument)); }

bool Converter::isKnown(Value value) {
  if (auto found = sourceCounts.find(value); found != sourceCounts.end())
    return found->second >= 0;
  Operation *op = value.getDefiningOp();
  // A loop need not end when it is run unasked.
  bool known = op && !findUnwritable(op) && isMemoryEffectFree(op) &&
               !isa<WhileOp, IfOp, CaseOp, CustomCallOp>(op);
  int64_t count = known ? productOf(shapeOf(value)) : 0, sources = 0;
  for (Value input : known ? inputsOf(op) : SetVector<Value>()) {
    known = known && isKnown(input);
    sources = saturate(__int128{sources} + sourceCounts.lookup(input));
  }
  if (isa_and_nonnull<ConstantOp, IotaOp>(op))
    sources = splatOf(value) ? 1 : count;
  if (!isa_and_nonnull<ConstantOp, BroadcastInDimOp, ReshapeOp>(op))
    known = known && (count <= maxMadeElements || count / 4 <= sources);
  sourceCounts[value] = known ? std::min(sources, count) : -1;
  return known;
}

bool Converter::isInitializer(Value value) {
  return isKnown(value) &&
         (!producerOf<BroadcastInDimOp>(value) || productOf(shapeOf(value)) <= maxRepeatedElements);
}

void Converter::define(Value value, Edge *edge) {
  invariant(edge->element == elementOf(value) &&
                productOf(edge->shape) == productOf(shapeOf(value)),
            "a value keeps its type in ONNX");
  converted[value] = reshape(edge, shapeOf(value));
}

Edge *Converter::operator[](Value value) {
  if (isInitializer(value))
    return initializer(value, shapeOf(value));
  if (isWritable(value.getType()) && productOf(shapeOf(value)) == 0)
    return full(0, elementOf(value), shapeOf(value));
  if (!converted.contains(value)) {
    OpBuilder::InsertionGuard guard(b.builder);
    convert(value.getDefiningOp());
  }
  return converted.at(value);
}

Edge *Converter::any(Value value) {
  Edge *edge = (*this)[value];
  Node *reshaped = edge->madeBy("Reshape");
  return reshaped && isWithinRank(reshaped->inputs[0]) ? reshaped->inputs[0] : edge;
}

/// Null if the repeats of a broadcast are not whole axes of `shape`.
Edge *Converter::compact(Value value, Sizes shape) {
  Spread spread = Spread::of(value);
  if (productOf(shapeOf(spread.source)) == 1 && (isKnown(value) || productOf(shape) > 1))
    return reshape((*this)[spread.source], {});
  std::optional<Shape> runs = graph::rank::runOfEachAxis(spread.runs.sizes, shape);
  if (!runs)
    return nullptr;
  Shape sizes(shape);
  for (auto [size, run] : llvm::zip_equal(sizes, *runs))
    size = run >= 0 && spread.runs.isMarked[run] ? 1 : size;
  return reshape((*this)[productOf(sizes) == productOf(shape) ? value : spread.source], sizes);
}

Edges Converter::operands(ValueRange values) {
  Shape own(shapeOf(*llvm::max_element(
      values, [](Value one, Value other) { return shapeOf(one).size() < shapeOf(other).size(); })));
  // They stay in the shape that they have, if they agree on one.
  SmallVector<Shape> shapes;
  for (Value value : values)
    if (!isKnown(value) && !producerOf<BroadcastInDimOp>(value) && shapeOf(value).equals(own))
      shapes.push_back(any(value)->shape);
  bool agree = !shapes.empty() && llvm::all_equal(shapes) &&
               llvm::all_of(values, [&](Value value) { return compact(value, shapes[0]); });
  Shape shape = agree ? shapes[0] : own;
  Edges edges;
  for (Value value : values) {
    Edge *edge = compact(value, shape);
    edges.push_back(edge ? edge : (*this)[value]);
  }
  for (auto [back, size] : llvm::enumerate(llvm::reverse(shape)))
    if (size > 1 && llvm::none_of(edges, [&](Edge *edge) {
          return edge->rank() > 0 && edge->shape.rbegin()[back] == size;
        }))
      edges.back() = expand(edges.back(), shape);
  return edges;
}

Edges Converter::applyRules(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    refuse("the code of @" + call.getCallTargetName() + " is not in the model");
  if (Type type = findUnwritable(op))
    refuse("the type " + describe(type) + " cannot be written");
  if (op->getNumResults() == 1)
    for (auto rule : {writeNorm, writeSoftmax, writeActivation, writeBias, writeMean, writeResize,
                      writeDepthToSpace, writePaddingMode, writeSelection, writeConversion,
                      writeFloatOp, writeIntegerOp, writeMovement, writeLookup, writeProduct})
      if (Edge *result = rule(*this, op))
        return {result};
  for (auto rule : {writeReduction, writeWindow, writeSort, writeControlFlow})
    if (Edges results = rule(*this, op); !results.empty())
      return results;
  refuse("ONNX has no such op");
}

void Converter::convert(Operation *op) {
  b.builder.setInsertionPoint(op);
  b.loc = op->getLoc();
  try {
    for (auto [result, edge] : llvm::zip_equal(op->getResults(), applyRules(op)))
      define(result, edge);
  } catch (const Refusal &refusal) {
    Edges inputs;
    for (Value input : inputsOf(op))
      inputs.push_back((*this)[input]);
    Node &standIn = node("", inputs);
    standIn.location = op->getLoc();
    standIn.isConsequence = isa<ComplexOp, RealOp, ImagOp, ReshapeOp>(op);
    standIn.refusal = op->getName().stripDialect().str() + ": " + refusal.reason;
    for (Value result : op->getResults())
      converted[result] = isWritable(result.getType())
                              ? output(standIn, elementOf(result), shapeOf(result))
                              : output(standIn, b.builder.getF32Type(), {});
  }
}

Edges Converter::convert(Block &block, ArrayRef<Edge *> arguments) {
  OpBuilder::InsertionGuard guard(b.builder);
  for (auto [argument, edge] : llvm::zip_equal(block.getArguments(), arguments))
    converted[argument] = edge;
  auto isNeeded = [&](Value result) {
    return !isInitializer(result) && (!isWritable(result.getType()) || productOf(shapeOf(result)));
  };
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator())))
    if (op->getNumResults() == 0 || llvm::any_of(op->getResults(), isNeeded))
      convert(op);
  b.builder.setInsertionPoint(block.getTerminator());
  return llvm::map_to_vector<4>(block.getTerminator()->getOperands(),
                                [&](Value value) { return (*this)[value]; });
}

} // namespace faltung::onnx::writing
