#include "graph/ValueSplitter.h"

#include "stablehlo/ops/ReductionOps.h"

using namespace mlir;
using faltung::stablehlo::TensorBuilder;

namespace faltung::graph {

bool ValueSplitter::isAnySplit(TypeRange types) {
  return llvm::any_of(types, [&](Type type) { return isSplit(type); });
}

SmallVector<Type> ValueSplitter::allPartTypes(TypeRange types) {
  SmallVector<Type> parts;
  for (Type type : types)
    parts.append(isSplit(type) ? partTypes(type) : SmallVector<Type>{type});
  return parts;
}

ValueSplitter::Values ValueSplitter::splitAll(TensorBuilder &b, ValueRange wholes) {
  Values parts;
  for (Value whole : wholes)
    parts.append(isSplit(whole.getType()) ? split(b, whole) : Values{whole});
  return parts;
}

ValueSplitter::Values ValueSplitter::joinAll(TensorBuilder &b, TypeRange types, ValueRange parts) {
  Values wholes;
  for (Type type : types) {
    size_t count = allPartTypes(type).size();
    wholes.push_back(isSplit(type) ? join(b, type, parts.take_front(count)) : parts.front());
    parts = parts.drop_front(count);
  }
  return wholes;
}

void ValueSplitter::splitBlock(Block &block, bool inPairs) {
  Operation *terminator = &block.back();
  OpBuilder builder(terminator);
  TensorBuilder b(builder, terminator->getLoc());
  terminator->setOperands(splitAll(b, terminator->getOperands()));

  builder.setInsertionPointToStart(&block);
  const unsigned count = block.getNumArguments(), step = inPairs ? 2 : 1;
  for (unsigned first = 0; first < count; first += step) {
    BlockArgument model = block.getArgument(first);
    b.loc = model.getLoc();
    SmallVector<Values> parts(step);
    for (Type type : allPartTypes(model.getType()))
      for (Values &ofOne : parts)
        ofOne.push_back(block.addArgument(type, model.getLoc()));
    for (auto [offset, ofOne] : llvm::enumerate(parts))
      block.getArgument(first + offset)
          .replaceAllUsesWith(joinAll(b, model.getType(), ofOne).front());
  }
  block.eraseArguments(0, count);
}

void ValueSplitter::splitAround(Operation *op) {
  if (!isAnySplit(op->getOperandTypes()) && !isAnySplit(op->getResultTypes()))
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op->getLoc());
  OperationState state(op->getLoc(), op->getName(), splitAll(b, op->getOperands()),
                       allPartTypes(op->getResultTypes()), op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions()) {
    splitBlock(region.front(), isa<stablehlo::SortOp>(op));
    state.addRegion()->takeBody(region);
  }
  Operation *replacement = builder.create(state);
  op->replaceAllUsesWith(joinAll(b, op->getResultTypes(), replacement->getResults()));
  op->erase();
}

void ValueSplitter::splitSignature(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  if (function.isExternal() || (!isAnySplit(type.getInputs()) && !isAnySplit(type.getResults())))
    return;
  // Attributes such as names describe a whole value, so they stay only on one that stays one.
  auto spread = [&](TypeRange types, ArrayAttr attributes) {
    SmallVector<DictionaryAttr> result;
    for (auto [position, whole] : llvm::enumerate(types)) {
      size_t count = allPartTypes(whole).size();
      result.append(count, attributes && count == 1 ? cast<DictionaryAttr>(attributes[position])
                                                    : DictionaryAttr::get(type.getContext()));
    }
    return result;
  };
  auto argumentAttributes = spread(type.getInputs(), function.getAllArgAttrs());
  auto resultAttributes = spread(type.getResults(), function.getAllResultAttrs());
  splitBlock(function.front(), false);
  function.setFunctionType(
      type.clone(allPartTypes(type.getInputs()), allPartTypes(type.getResults())));
  function.setAllArgAttrs(argumentAttributes);
  function.setAllResultAttrs(resultAttributes);
}

} // namespace faltung::graph
