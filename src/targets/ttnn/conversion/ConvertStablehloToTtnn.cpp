#include "targets/ttnn/conversion/ConvertStablehloToTtnn.h"

#include "graph/InlineCalls.h"
#include "graph/Simplify.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/ir/Indices.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Lowerings allLowerings() {
  Lowerings lowerings;
  for (auto *add :
       {addConstantLowerings, addElementwiseLowerings, addMovementLowerings, addReductionLowerings,
        addPoolingLowerings, addMatrixProductLowerings, addConvolutionLowerings, addGatherLowerings,
        addScatterLowerings, addRowLowerings, addIntegerLowerings, addCallLowerings})
    add(lowerings);
  return lowerings;
}

Refusal checkTypes(TypeRange types) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape())
      return "TTNN needs tensors of fixed shape, not " + stablehlo::describe(type);
    if (!storedType(tensor.getElementType()))
      return "TTNN has no arithmetic on " + stablehlo::describe(tensor.getElementType());
  }
  return {};
}

Refusal checkControlFlow(Operation *op) {
  if (auto loop = dyn_cast<stablehlo::WhileOp>(op); loop && !CountedLoop::of(loop))
    return "a loop must count from a constant to a constant";
  if (auto branches = dyn_cast<stablehlo::IfOp>(op); branches && !isIndex(branches.getPred()))
    return "its condition must follow from a loop's counter";
  if (Refusal refusal = checkTypes(op->getResultTypes()); !refusal.empty())
    return refusal;
  return llvm::any_of(op->getResults(), [](Value x) { return productOf(shapeOf(x)) == 0; })
             ? "TTNN has no empty tensors"
             : "";
}

Refusal checkLowering(Operation *op, const Lowerings &lowerings) {
  const Lowering *lowering = lowerings.find(op);
  if (isa<stablehlo::SortOp>(op))
    return "TTNN sorts only by one key, with < or >";
  if (!lowering)
    return "the target has nothing that computes it";
  for (TypeRange types : {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    if (Refusal refusal = checkTypes(types); !refusal.empty())
      return refusal;
  return lowering->check(op);
}

/// Python computes what follows from a counter, and any other index that the device cannot, or that
/// might need 64 bits.
bool isLeftToPython(Operation *op, const Lowerings &lowerings) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return false;
  Value result = op->getResult(0);
  bool mayWrap = isa<stablehlo::AddOp, stablehlo::SubtractOp, stablehlo::MulOp>(op) &&
                 getElementTypeOrSelf(result).isInteger(64);
  return (op->getParentOfType<stablehlo::WhileOp>() && isCounted(result)) ||
         ((mayWrap || !checkLowering(op, lowerings).empty()) && isIndex(result));
}

Refusal check(Operation *op, const Lowerings &lowerings) {
  if (isControlFlow(op))
    return checkControlFlow(op);
  return isLeftToPython(op, lowerings) ? Refusal() : checkLowering(op, lowerings);
}

LogicalResult checkSupport(ModuleOp module, const Lowerings &lowerings) {
  // Rewrites make several ops of one, which should be named once.
  DenseSet<std::pair<Location, StringAttr>> reported;
  auto report = [&](Location loc, const Twine &subject, const Refusal &refusal) {
    if (refusal.empty())
      return;
    std::string message = (subject + " cannot be lowered to TTNN: " + refusal).str();
    if (reported.insert({loc, StringAttr::get(loc.getContext(), message)}).second)
      emitError(loc, message);
  };
  for (auto function : module.getOps<func::FuncOp>()) {
    report(function.getLoc(), "an argument of @" + function.getName(),
           checkTypes(function.getArgumentTypes()));
    if (!function.getBody().hasOneBlock()) {
      report(function.getLoc(), "@" + function.getName(), "its body must be one block");
      continue;
    }
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->hasTrait<OpTrait::IsTerminator>())
        return WalkResult::skip();
      Refusal refusal = check(op, lowerings);
      report(op->getLoc(), op->getName().getStringRef(), refusal);
      return refusal.empty() && isControlFlow(op) ? WalkResult::advance() : WalkResult::skip();
    });
  }
  return success(reported.empty());
}

/// Builds each op's lowering before it. The model's ops stay as they are until the end, since
/// lowerings look at them, and those that compute indices are still used after it.
class FunctionConverter {
public:
  FunctionConverter(ModuleOp module, const Lowerings &lowerings)
      : lowerings(lowerings), builder(module.getContext()), c(builder, chipsOf(module)) {}

  void convert(func::FuncOp function) {
    Block &body = function.front();
    body.walk([&](Operation *op) { modelOps.insert(op); });
    for (Value argument : body.getArguments())
      receive(argument);
    convert(body);
    pass(body.getTerminator()->getOpOperands());
    for (auto [operand, converted] : passed)
      operand->set(converted);
    for (UnrealizedConversionCastOp standIn : received) {
      standIn.getOperand(0).setType(standIn.getType(0));
      standIn->replaceAllUsesWith(standIn.getOperands());
      standIn.erase();
    }
    function.setType(
        builder.getFunctionType(body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
    graph::eraseDeadOps(function);
  }

private:
  void convert(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
        convert(loop);
      else if (auto branches = dyn_cast<stablehlo::IfOp>(op))
        convert(branches);
      else if (modelOps.contains(op))
        lower(op);
    }
  }

  void lower(Operation *op) {
    Value result = op->getResult(0);
    moveBehind(result);
    if (isLeftToPython(op, lowerings))
      defineAsData(result);
    else if (productOf(shapeOf(result)) == 0)
      c.define(result, c.full(shapeOf(result), 0, storedTypeOf(result)));
    else
      c.define(result, lowerings.find(op)->emit(c, op));
  }

  void convert(stablehlo::WhileOp loop) {
    CountedLoop counted = *CountedLoop::of(loop);
    Block &body = loop.getBody().front();
    Value counter = body.getArgument(counted.counter), end = loop->getResult(counted.counter);
    moveBehind(counter);
    defineAsData(counter);
    moveBehind(end);
    c.define(end, c.full({}, double(counted.end()), storedTypeOf(end)));
    SmallVector<unsigned> places = statePlaces(loop);
    for (unsigned place : places) {
      pass(loop->getOpOperand(place));
      receive(body.getArgument(place));
      receive(loop->getResult(place));
      loop.getCond().getArgument(place).setType(c[loop->getResult(place)].getType());
    }
    convert(body);
    for (unsigned place : places)
      pass(body.getTerminator()->getOpOperand(place));
  }

  void convert(stablehlo::IfOp branches) {
    for (Region &branch : branches->getRegions()) {
      convert(branch.front());
      pass(branch.front().getTerminator()->getOpOperands());
    }
    for (Value result : branches.getResults())
      receive(result);
  }

  void moveBehind(Value x) {
    builder.setInsertionPointAfterValue(x);
    c.loc = x.getLoc();
  }

  /// For the ops that compute with an index on the device. Most indices have none.
  void defineAsData(Value index) {
    Value flat = c.create<FromIndexOp>(productOf(shapeOf(index)), storedTypeOf(index), index);
    c.define(index, c.reshape(flat, shapeOf(index)));
  }

  /// For a value that stays, and will get its stored type.
  void receive(Value x) {
    moveBehind(x);
    received.push_back(UnrealizedConversionCastOp::create(
        builder, x.getLoc(), RankedTensorType::get(shapeOf(x), storedTypeOf(x)), x));
    c.define(x, received.back().getResult(0));
  }

  /// For the operands of an op that stays.
  void pass(MutableArrayRef<OpOperand> operands) {
    for (OpOperand &operand : operands)
      passed.emplace_back(&operand, c[operand.get()]);
  }

  const Lowerings &lowerings;
  OpBuilder builder;
  Converter c;
  DenseSet<Operation *> modelOps;
  SmallVector<UnrealizedConversionCastOp> received;
  SmallVector<std::pair<OpOperand *, Value>> passed;
};

void recordModelTypes(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (Type element = getElementTypeOrSelf(type); storedType(element) != element)
      function.setArgAttr(index, modelTypeAttributeName, TypeAttr::get(element));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (Type element = getElementTypeOrSelf(type); storedType(element) != element)
      function.setResultAttr(index, modelTypeAttributeName, TypeAttr::get(element));
}

} // namespace

LogicalResult convertStablehloToTtnn(ModuleOp module) {
  Lowerings lowerings = allLowerings();
  if (failed(checkSupport(module, lowerings)))
    return failure();
  for (auto function : module.getOps<func::FuncOp>()) {
    recordModelTypes(function);
    FunctionConverter(module, lowerings).convert(function);
  }
  return graph::simplify(module);
}

} // namespace faltung::ttnn
