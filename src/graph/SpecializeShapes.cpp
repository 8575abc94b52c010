#include "graph/SpecializeShapes.h"

#include "graph/InlineCalls.h"
#include "graph/shapes/EvaluateSizes.h"
#include "graph/shapes/MakeStatic.h"
#include "stablehlo/Limits.h"
#include "stablehlo/ops/CallOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "stablehlo/ops/ConversionOps.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool isDynamic(Type type) {
  if (auto tuple = dyn_cast<TupleType>(type))
    return llvm::any_of(tuple.getTypes(), isDynamic);
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

bool isCallTo(Operation *op, StringRef target) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call && call.getCallTargetName() == target;
}

bool needsSpecializing(ModuleOp module) {
  // JAX also sets this on exports that choose between platforms.
  if (auto flag = module->getAttrOfType<BoolAttr>("jax.uses_shape_polymorphism");
      flag && flag.getValue())
    return true;
  auto visit = [](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    bool found = takesSizes(op) || isCallTo(op, "shape_assertion") ||
                 llvm::any_of(op->getResultTypes(), isDynamic) ||
                 (function && (llvm::any_of(function.getArgumentTypes(), isDynamic) ||
                               llvm::any_of(function.getResultTypes(), isDynamic)));
    return found ? WalkResult::interrupt() : WalkResult::advance();
  };
  return module->walk(visit).wasInterrupted();
}

/// Checks `shape_assertion(condition, values...)`, whose message names its values `{0}`, `{1}`, ...
LogicalResult checkAssertion(Operation *op) {
  SmallVector<int64_t> values;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> known = knownIntegers(operand);
    if (!known || known->size() != 1)
      return Constraints(op).fail() << "a shape_assertion must depend on shapes alone";
    values.push_back(known->front());
  }
  if (values.empty() || values.front() != 0)
    return success();
  auto pattern = op->getAttrOfType<StringAttr>("error_message");
  StringRef rest = pattern ? pattern.getValue() : "the model does not accept these shapes";
  std::string message;
  while (!rest.empty()) {
    StringRef after = rest;
    size_t index = 0;
    bool isValue = after.consume_front("{") && !after.consumeInteger(10, index) &&
                   after.consume_front("}") && index < values.size() - 1;
    message += isValue ? std::to_string(values[index + 1]) : rest.take_front().str();
    rest = isValue ? after : rest.drop_front();
  }
  return emitError(op->getLoc(), message);
}

/// The branch that an `if` or a `case` is known to take.
Region *takenBranch(Operation *op) {
  std::optional<Shape> known =
      isa<IfOp, CaseOp>(op) ? knownIntegers(op->getOperand(0)) : std::nullopt;
  if (!known)
    return nullptr;
  uint64_t index = isa<IfOp>(op) ? known->front() == 0 : known->front();
  return &op->getRegion(std::min<uint64_t>(index, op->getNumRegions() - 1));
}

/// The result types of an op that has no shape rule, as far as its operands tell them.
SmallVector<Type> typesWithoutRule(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  auto call = dyn_cast<CustomCallOp>(op);
  bool followsOperand = op->hasTrait<OpTrait::Elementwise>() || isa<BitcastConvertOp>(op) ||
                        (call && (call.getCallTargetName().starts_with("mhlo.") ||
                                  call.getCallTargetName() == "Sharding"));
  auto operand =
      op->getNumOperands() ? dyn_cast<RankedTensorType>(op->getOperand(0).getType()) : nullptr;
  if (!followsOperand || !operand)
    return types;
  for (Type &type : types)
    if (auto tensor = dyn_cast<RankedTensorType>(type)) {
      Shape shape(tensor.getShape());
      for (auto [size, known] : llvm::zip(shape, operand.getShape()))
        size = ShapedType::isDynamic(size) ? known : size;
      type = RankedTensorType::get(shape, tensor.getElementType());
    }
  return types;
}

LogicalResult refineResults(Operation *op) {
  SmallVector<Type> types;
  auto rule = dyn_cast<InferTypeOpInterface>(op);
  if (!rule)
    types = typesWithoutRule(op);
  else if (failed(rule.inferReturnTypes(op->getContext(), op->getLoc(), op->getOperands(),
                                        op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                                        op->getRegions(), types)))
    return failure();
  for (auto [result, type] : llvm::zip_equal(op->getResults(), types)) {
    // A rule need not know the element type.
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      type = RankedTensorType::get(tensor.getShape(), getElementTypeOrSelf(result));
    if (isDynamic(type))
      return Constraints(op).fail()
             << "the shape of the result " << type << " does not follow from the arguments' shapes";
    if (failed(checkRefinement(op, result.getType(), type)))
      return failure();
    result.setType(type);
  }
  return success();
}

LogicalResult specializeBlock(Block &block, const SymbolTable &symbols);

LogicalResult specializeOp(Operation *op, const SymbolTable &symbols) {
  IRRewriter rewriter(op);
  if (isCallTo(op, "shape_assertion") && op->use_empty()) {
    LogicalResult holds = checkAssertion(op);
    op->erase();
    return holds;
  }
  if (Region *branch = takenBranch(op)) {
    Operation *exit = branch->front().getTerminator();
    if (failed(specializeBlock(branch->front(), symbols)))
      return failure();
    rewriter.inlineBlockBefore(&branch->front(), op);
    rewriter.replaceOp(op, exit->getOperands());
    exit->erase();
    return success();
  }
  if (takesSizes(op))
    return makeStatic(op, symbols);
  for (Region &region : op->getRegions()) {
    if (isa<WhileOp>(op))
      for (auto [argument, initial] : llvm::zip_equal(region.getArguments(), op->getOperands()))
        argument.setType(initial.getType());
    if (!region.empty() && failed(specializeBlock(region.front(), symbols)))
      return failure();
  }
  if (failed(refineResults(op)))
    return failure();
  FailureOr<DenseElementsAttr> value = evaluateSizes(op);
  if (succeeded(value) && *value)
    rewriter.replaceOpWithNewOp<ConstantOp>(op, *value);
  return value;
}

LogicalResult specializeBlock(Block &block, const SymbolTable &symbols) {
  for (Operation &op : llvm::make_early_inc_range(block))
    if (failed(specializeOp(&op, symbols)))
      return failure();
  return success();
}

std::string describeArgument(BlockArgument argument) {
  auto name = dyn_cast<NameLoc>(argument.getLoc());
  return "argument " + (name ? name.getName().str() : std::to_string(argument.getArgNumber())) +
         " is " + describe(argument.getType());
}

bool admits(RankedTensorType type, ArrayRef<int64_t> shape) {
  if (auto bounds = dyn_cast_if_present<TypeExtensionsAttr>(type.getEncoding()))
    for (auto [size, bound] : llvm::zip(shape, bounds.getBounds()))
      if (ShapedType::isStatic(bound) && size > bound)
        return false;
  return ShapedType::isStaticShape(shape) && areCompatible(type.getShape(), shape);
}

LogicalResult specializeFunction(func::FuncOp function, const SymbolTable &symbols) {
  for (BlockArgument argument : function.getArguments())
    if (isDynamic(argument.getType()))
      return emitError(function.getLoc()) << describeArgument(argument)
                                          << ", but code is compiled for one shape. Give an input "
                                             "for it, or its shape with --shape";
  if (failed(specializeBlock(function.front(), symbols)))
    return failure();
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                     function.front().getTerminator()->getOperandTypes()));
  return success();
}

} // namespace

LogicalResult setArgumentShape(func::FuncOp function, unsigned index, ArrayRef<int64_t> shape) {
  BlockArgument argument = function.getArgument(index);
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  std::string objection = objectionTo(shape);
  if (!type || !objection.empty() || !admits(type, shape))
    return emitError(function.getLoc())
           << describeArgument(argument) << ", and cannot have the shape ["
           << llvm::join(llvm::map_range(shape, llvm::itostr), ",") << "]"
           << (objection.empty() ? "" : ": ") << objection;
  argument.setType(RankedTensorType::get(shape, type.getElementType()));
  function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                     function.getResultTypes()));
  return success();
}

LogicalResult specializeShapes(ModuleOp module) {
  if (!needsSpecializing(module))
    return success();
  // Inlining keeps only public functions, and these are still needed after it.
  SetVector<Operation *> reducers;
  SymbolTable symbols(module);
  module.walk([&](CustomCallOp call) {
    func::FuncOp reducer = findReducer(call, symbols);
    if (reducer && !reducer.isExternal() && reducers.insert(reducer))
      reducer.setPublic();
  });
  if (failed(inlineCalls(module)))
    return failure();
  symbols = SymbolTable(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && failed(specializeFunction(function, symbols)))
      return failure();
  for (Operation *reducer : reducers)
    reducer->erase();
  eraseDeadOps(module);
  return verify(module);
}

} // namespace faltung::graph
