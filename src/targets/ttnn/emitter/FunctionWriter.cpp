#include "targets/ttnn/emitter/FunctionWriter.h"

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ConstantOps.h"
#include "support/Invariant.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/Lifetimes.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::shapeOf;

/// Integers are i64 in PyTorch unless it is told otherwise.
std::string typeKeyword(Type element) { return element.isInteger(32) ? ", dtype=torch.int32" : ""; }

std::string rangeOf(const std::string &bounds, Value index) {
  return "torch.arange(" + bounds + typeKeyword(getElementTypeOrSelf(index)) + ")";
}

Bracketed indexConstant(DenseElementsAttr values) {
  std::string tail = typeKeyword(values.getElementType()) + ")";
  auto spell = [](const APInt &number) -> std::string {
    if (number.getBitWidth() == 1)
      return number.isOne() ? "True" : "False";
    return llvm::itostr(number.getSExtValue());
  };
  if (values.isSplat())
    return {"torch.tensor(" + spell(values.getSplatValue<APInt>()), {}, tail};
  return {"torch.tensor([", llvm::map_to_vector(values.getValues<APInt>(), spell), "]" + tail};
}

} // namespace

void FunctionWriter::addArgument(Value value, Type modelType, const std::string &expression,
                                 StringRef name) {
  Type element = getElementTypeOrSelf(value);
  bool isWidened = modelType && modelType.isInteger() && modelType.getIntOrFloatBitWidth() < 32;
  arguments[value] = {"checked(",
                      {expression, pythonString(name), pythonList(shapeOf(value)),
                       torchType(isWidened ? modelType : element)},
                      isWidened ? ").to(" + torchType(element) + ")" : ")"};
}

void FunctionWriter::addPrepared(OpResult value) {
  names[value] = "prepared[" + llvm::utostr(value.getResultNumber()) + "]";
}

void FunctionWriter::writeBody(func::FuncOp function) {
  writeOps(function.front());
  Bracketed results{"[", namesOf(function.front().getTerminator()->getOperands()), "]"};
  for (auto [index, name] : llvm::enumerate(results.items))
    if (auto type = function.getResultAttrOfType<TypeAttr>(index, modelTypeAttributeName))
      name += ".to(" + torchType(type.getValue()) + ")";
  text += results.asStatement("return ", depth);
}

void FunctionWriter::writeOps(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
      writeLoop(loop);
    else if (auto branches = dyn_cast<stablehlo::IfOp>(op))
      writeBranches(branches);
    else if (isa<TtnnDialect>(op.getDialect()))
      writeCall(&op);
    else if (!isa<func::CallOp>(op))
      writeIndex(&op);
  }
}

void FunctionWriter::writeCall(Operation *op) {
  writeLocation(op);
  Names operands = namesOf(op->getOperands());
  std::optional<Storage> storage = storageOf(op->getResult(0));
  bool isTorch = storage.value_or(Storage::Torch) == Storage::Torch && !isa<ToTorchOp>(op);
  Bracketed call = (takesIndex(op) ? rowCall : isTorch ? torchCall : ttnnCall)(op, operands);
  if (auto guard = dyn_cast<GuardOp>(op)) {
    std::string place = options.describeLocation(op->getLoc());
    call.items.push_back(
        pythonString(guard.getSubject().str() + (place.empty() ? "" : " at " + place)));
  }
  std::string targets = nameAnew(op->getResult(0));
  if (keepsItsWeights(op)) {
    call.items.push_back("return_weights_and_bias=True");
    targets += ", (" + operands[1] + ", " + (operands.size() == 3 ? operands[2] : "_") + ")";
  }
  text += call.asStatement(targets + " = ", depth);
  if (storage == Storage::RowMajor || storage == Storage::Tile) {
    auto type = cast<RankedTensorType>(op->getResult(0).getType());
    text.insert(text.size() - 1,
                "  # " + stablehlo::describe(type.dropEncoding()) + " " + nameOf(*storage).str());
  }
  writeDeletion(namesOf(LastUses::of(op).operands));
}

void FunctionWriter::writeIndex(Operation *op) {
  Value index = op->getResult(0);
  invariant(isIndex(index), "what is left of StableHLO computes indices");
  // The next value of a counter, which `for` takes care of.
  if (llvm::all_of(op->getUsers(), llvm::IsaPred<stablehlo::ReturnOp>))
    return;
  std::string expression;
  if (auto constant = dyn_cast<stablehlo::ConstantOp>(op)) {
    Bracketed call = indexConstant(cast<DenseElementsAttr>(constant.getValue()));
    if (!call.items.empty()) {
      text += call.asStatement(nameAnew(index) + " = ", depth);
      return;
    }
    expression = call.head + call.tail;
  } else if (auto iota = dyn_cast<stablehlo::IotaOp>(op)) {
    expression = rangeOf(llvm::itostr(shapeOf(iota)[iota.getIotaDimension()]), iota);
  } else {
    Names x = namesOf(op->getOperands());
    x.resize(3);
    expression = llvm::formatv(/*Validate=*/false, indexFormula(op).c_str(), x[0], x[1], x[2]);
    if (expression != x[0])
      return writeLine(nameAnew(index) + " = " + expression);
  }
  names[index] = expression;
}

void FunctionWriter::writeLoop(stablehlo::WhileOp loop) {
  CountedLoop counted = *CountedLoop::of(loop);
  SmallVector<unsigned> places = statePlaces(loop);
  Block &body = loop.getBody().front();
  LastUses last = LastUses::of(loop);
  // Arguments are checked before the loop, and not in each step.
  namesOf(readInside(loop));

  Names state, unused;
  for (unsigned place : places) {
    Value first = loop->getOperand(place), result = loop->getResult(place);
    // The loop writes into a PyTorch tensor, so nothing else may see that.
    bool isOwn = first.getDefiningOp<FullOp>() && first.hasOneUse() &&
                 llvm::is_contained(last.operands, first);
    std::string source = namesOf(first).front(), name = nameAnew(result);
    writeLine(Twine(name) + " = " + source +
              (storageOf(first) == Storage::Torch && !isOwn ? ".clone()" : ""));
    names[body.getArgument(place)] = state.emplace_back(name);
    if (result.use_empty())
      unused.push_back(name);
  }
  writeDeletion(namesOf(last.operands));

  Value counter = body.getArgument(counted.counter);
  std::string range = llvm::formatv("{0}, {1}, {2}", counted.start, counted.limit, counted.step);
  writeLine("for " + nameAnew(counter) + " in " + rangeOf(range, counter) + ":");
  writeNested(body, places, state);
  llvm::append_range(unused, namesOf(last.inside));
  writeDeletion(unused);
}

void FunctionWriter::writeBranches(stablehlo::IfOp op) {
  namesOf(readInside(op));
  auto places = llvm::to_vector(llvm::seq(op.getNumResults()));
  Names results, unneeded = namesOf(LastUses::of(op).inside);
  for (Value result : op.getResults()) {
    results.push_back(nameAnew(result));
    if (result.use_empty())
      unneeded.push_back(results.back());
  }
  writeLine("if " + namesOf(op.getPred()).front() + ":");
  writeNested(op.getTrueBranch().front(), places, results);
  writeLine("else:");
  writeNested(op.getFalseBranch().front(), places, results);
  writeDeletion(unneeded);
}

void FunctionWriter::writeNested(Block &block, ArrayRef<unsigned> places, const Names &targets) {
  ++depth;
  lastPlace.clear();
  writeDeletion(namesOf(llvm::filter_to_vector(
      ValueRange(block.getArguments()), [](Value x) { return storageOf(x) && x.use_empty(); })));
  writeOps(block);

  Operation *end = block.getTerminator();
  Names sources =
      namesOf(llvm::map_to_vector(places, [&](unsigned place) { return end->getOperand(place); }));
  // One by one would be wrong if a part of the state moved to another place.
  if (llvm::any_of(sources, [&](const auto &name) { return llvm::is_contained(targets, name); })) {
    writeLine(llvm::join(targets, ", ") + " = " + llvm::join(sources, ", "));
  } else {
    for (auto [target, source] : llvm::zip_equal(targets, sources))
      writeLine(Twine(target) + " = " + source);
  }
  if (targets.empty())
    writeLine("pass");
  writeDeletion(
      namesOf(llvm::filter_to_vector(LastUses::of(end).operands, llvm::IsaPred<OpResult>)));
  lastPlace.clear();
  --depth;
}

/// The ops that only bring data into shape belong to the layer that they stand in.
void FunctionWriter::writeLocation(Operation *op) {
  if (isa<ReshapeOp, ToLayoutOp, TypecastOp, FullOp>(op))
    return;
  std::string place = commentText(options.describeLocation(op->getLoc()));
  if (!place.empty() && place != std::exchange(lastPlace, place))
    writeLine("# " + place);
}

void FunctionWriter::writeLine(const Twine &line) {
  text += indentation(depth) + line.str() + "\n";
}

void FunctionWriter::writeDeletion(const Names &unneeded) {
  if (!unneeded.empty())
    text += (unneeded.size() <= 8 ? Bracketed{"", unneeded, ""} : Bracketed{"(", unneeded})
                .asStatement("del ", depth);
}

FunctionWriter::Names FunctionWriter::namesOf(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) {
    if (!names.contains(value))
      text += arguments.at(value).asStatement(nameAnew(value) + " = ", depth);
    return names[value];
  });
}

/// Indices are i0, i1, ..., PyTorch's tensors t0, t1, ... and TTNN's v0, v1, ...
std::string FunctionWriter::nameAnew(Value value) {
  std::optional<Storage> storage = storageOf(value);
  char letter = !storage ? 'i' : storage == Storage::Torch ? 't' : 'v';
  return names[value] = letter + llvm::itostr(nameCounts[letter]++);
}

} // namespace faltung::ttnn
