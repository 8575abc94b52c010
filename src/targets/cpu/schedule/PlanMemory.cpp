#include "targets/cpu/schedule/PlanMemory.h"

#include "graph/HoistConstants.h"
#include "graph/stream/Step.h"
#include "kernel/fusion/PlaceState.h"
#include "runtime/Abi.h"
#include "support/Invariant.h"
#include "targets/cpu/schedule/DescribePieces.h"
#include "targets/cpu/schedule/HostFunction.h"
#include "targets/cpu/schedule/Storage.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

FailureOr<func::FuncOp> findEntry(ModuleOp module) {
  SmallVector<func::FuncOp> entries;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      entries.push_back(function);
  if (entries.size() != 1)
    return emitError(module.getLoc())
           << "the CPU target needs one public function, not " << entries.size();
  FunctionType type = entries.front().getFunctionType();
  for (Type value : llvm::concat<const Type>(type.getInputs(), type.getResults()))
    if (auto tensor = dyn_cast<RankedTensorType>(value); !tensor || !tensor.hasStaticShape())
      return emitError(entries.front().getLoc())
             << "the entry function must take and return tensors of static shape, not " << value;
  return entries.front();
}

func::CallOp findPrepareCall(func::FuncOp entry, const SymbolTable &symbols) {
  for (func::CallOp call : entry.getOps<func::CallOp>())
    if (symbols.lookup(call.getCalleeAttr().getAttr())->hasAttr(graph::prepareAttributeName))
      return call;
  return {};
}

/// Records on the module how many arguments and how much state the runtime must provide.
Boundary placeSignature(func::FuncOp entry) {
  Builder builder(entry);
  Boundary boundary;
  SmallVector<host::PlaceAttr> state;
  int64_t stateBytes = 0;
  auto getPlace = [&](host::Space space, int64_t number) {
    return builder.getAttr<host::PlaceAttr>(space, number);
  };
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    if (entry.getArgAttr(index, graph::stateAttributeName)) {
      state.push_back(getPlace(host::Space::State, stateBytes));
      stateBytes += llvm::alignTo(getTensorBytes(type), FALTUNG_BLOCK_ALIGNMENT);
    } else {
      invariant(state.empty(), "the state follows the other arguments");
      boundary.arguments.push_back(getPlace(host::Space::Argument, index));
    }
  }
  Operation *module = entry->getParentOp();
  module->setAttr(host::argumentsAttributeName,
                  builder.getI64IntegerAttr(boundary.arguments.size()));
  if (stateBytes > 0)
    module->setAttr(host::stateAttributeName, builder.getI64IntegerAttr(stateBytes));

  MutableArrayRef<OpOperand> next = kernel::getNextState(entry);
  for (size_t index = 0; index < entry.getNumResults() - state.size(); ++index)
    boundary.results.push_back(getPlace(host::Space::Result, index));
  boundary.arguments.append(state);
  for (auto [result, place] : llvm::zip_equal(next, state))
    boundary.results.insert(boundary.results.begin() + result.getOperandNumber(), place);
  return boundary;
}

} // namespace

LogicalResult planMemory(ModuleOp module) {
  FailureOr<func::FuncOp> entry = findEntry(module);
  if (failed(entry))
    return failure();
  SymbolTable symbols(module);
  OpBuilder builder(*entry);
  ConstantBlock constants;
  auto getPlace = [&](host::Space space, int64_t number) {
    return host::PlaceAttr::get(module.getContext(), space, number);
  };
  auto build = [&](func::FuncOp source, StringRef name, const Boundary &boundary) {
    auto target =
        func::FuncOp::create(builder, source.getLoc(), name, builder.getFunctionType({}, {}));
    return buildHostFunction(source, target, boundary, symbols, constants);
  };

  Boundary run = placeSignature(*entry);

  int64_t preparedBytes = 0;
  if (func::CallOp call = findPrepareCall(*entry, symbols)) {
    Boundary prepare;
    for (Value operand : call.getOperands()) {
      auto argument = dyn_cast<BlockArgument>(operand);
      if (!argument)
        return call.emitOpError("must pass only arguments to the function that prepares weights");
      prepare.arguments.push_back(run.arguments[argument.getArgNumber()]);
    }
    for (Type type : call.getResultTypes()) {
      prepare.results.push_back(getPlace(host::Space::Prepared, std::ssize(prepare.results)));
      preparedBytes += llvm::alignTo(getTensorBytes(type), FALTUNG_BLOCK_ALIGNMENT);
    }
    run.prepared = prepare.results;
    FailureOr<SmallVector<HostStep>> steps =
        build(symbols.lookup<func::FuncOp>(call.getCallee()), FALTUNG_PREPARE_SYMBOL, prepare);
    if (failed(steps) || failed(describePieces(call, *steps, symbols)))
      return failure();
  }
  if (failed(build(*entry, FALTUNG_RUN_SYMBOL, run)))
    return failure();

  for (auto [value, offset] : constants.offsets)
    host::ConstantOp::create(builder, module.getLoc(), cast<ElementsAttr>(value), offset);
  module->setAttr(host::preparedAttributeName, builder.getI64IntegerAttr(preparedBytes));
  for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (!function->hasAttr(host::kernelAttributeName) &&
        !function->hasAttr(host::arenaAttributeName))
      function.erase();
  return success();
}

} // namespace faltung::cpu
