#include "driver/StreamSource.h"

#include "driver/CountMemory.h"
#include "driver/Entry.h"
#include "graph/Pipeline.h"
#include "runtime/Descriptions.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "support/RunPipeline.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using faltung::runtime::describeBytes;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

/// The graph passes take these types apart.
LogicalResult checkSignatureStays(func::FuncOp entry) {
  for (Type type : llvm::concat<const Type>(entry.getArgumentTypes(), entry.getResultTypes()))
    if (isa<TupleType, ComplexType>(getElementTypeOrSelf(type)))
      return emitError(entry.getLoc())
             << "@" << entry.getName()
             << " passes the memory limit, and cannot be streamed while it "
             << "takes or gives " << type << "; pass its parts apart";
  return success();
}

/// False, but not before `tensor` has been computed. A counter would not do, since it is folded.
Value falseAfter(stablehlo::TensorBuilder &b, Value tensor) {
  for (int64_t axis : llvm::seq(std::ssize(stablehlo::shapeOf(tensor))))
    tensor = b.sliceAxis(tensor, axis, 0, 1);
  tensor = b.reshape(tensor, {});
  return b.compare(tensor, stablehlo::ComparisonDirection::LT, tensor);
}

/// A back end may run an op as soon as its operands are there, and XLA would make the states of all
/// loops at the start. So each state's zeros wait for a result of the loop before.
void delayStates(func::FuncOp entry) {
  Value awaited;
  for (auto loop : entry.getOps<stablehlo::WhileOp>()) {
    if (!loop->hasAttr(graph::stepsAttributeName))
      continue;
    OpBuilder builder(loop);
    stablehlo::TensorBuilder b(builder, loop.getLoc());
    Value never = awaited ? falseAfter(b, awaited) : Value();
    for (OpOperand &state : llvm::drop_begin(loop->getOpOperands()))
      if (DenseElementsAttr value = stablehlo::splatOf(state.get());
          never && value &&
          value.getSplatValue<Attribute>() == builder.getZeroAttr(value.getElementType()))
        state.set(b.broadcast(b.convert(never, value.getElementType()),
                              stablehlo::shapeOf(state.get()), {}));
    for (Value result : loop->getResults())
      if (!result.use_empty() && !llvm::is_contained(stablehlo::shapeOf(result), 0))
        awaited = result;
  }
  stablehlo::eraseUnusedMovement(entry);
}

LogicalResult takeBody(func::FuncOp entry, ModuleOp streamed) {
  auto module = entry->getParentOfType<ModuleOp>();
  auto source = streamed.lookupSymbol<func::FuncOp>(entry.getName());
  entry.getBody().takeBody(source.getBody());
  entry.setType(source.getFunctionType());
  delayStates(entry);
  if (Attribute plan = streamed->getAttr(graph::planAttributeName))
    module->setAttr(graph::planAttributeName, plan);
  // The functions that it called are inlined.
  entry.setPublic();
  return runPipeline(module, [](OpPassManager &passes) { passes.addPass(createSymbolDCEPass()); });
}

} // namespace

std::optional<std::string> streamSource(Compilation &compilation,
                                        function_ref<LogicalResult(ModuleOp)> rewrite) {
  MemoryLimit limit = MemoryLimit::of(compilation.settings());
  FailureOr<Fit> fit;
  int64_t peak = 0;
  compilation.run(ErrorKind::Invalid, [&] {
    FailureOr<func::FuncOp> entry =
        findEntry(compilation.module(), compilation.settings().text(entryOption));
    if (failed(entry))
      return failure();
    StringRef name = entry->getName();
    OwningOpRef<ModuleOp> simplified = compilation.module().clone(), chosen;
    if (failed(selectEntry(*simplified, name)) ||
        failed(runPipeline(*simplified, graph::buildSpecializationPipeline)) ||
        failed(runPipeline(*simplified, graph::buildSimplificationPipeline)))
      return failure();

    auto lower = [&](ModuleOp module) -> FailureOr<Footprint> {
      OwningOpRef<ModuleOp> rewritten = module.clone();
      if (failed(rewrite(*rewritten)))
        return failure();
      return countMemory(rewritten->lookupSymbol<func::FuncOp>(name));
    };
    auto finish = [&](ModuleOp module, const Footprint &footprint) -> FailureOr<int64_t> {
      chosen = module.clone();
      return peak = footprint.peak;
    };
    fit = fitMemory(simplified->lookupSymbol<func::FuncOp>(name), {{.fuses = false}, lower, finish},
                    limit);
    if (failed(fit) || fit->isWhole || fit->shortfall)
      return LogicalResult(fit);
    return success(succeeded(checkSignatureStays(*entry)) && succeeded(takeBody(*entry, *chosen)));
  });
  if (fit->shortfall)
    throw runtime::Error(describeShortfall(*fit->shortfall, limit), ErrorKind::OutOfMemory);
  if (fit->isWhole)
    return std::nullopt;
  return "streamed: needs " + describeBytes(peak) + " of the " + describeBytes(limit.bytes);
}

} // namespace faltung
