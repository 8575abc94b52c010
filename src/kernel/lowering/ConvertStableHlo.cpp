#include "kernel/lowering/ConvertStableHlo.h"

#include "kernel/lowering/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

LogicalResult convertFunction(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  function.setType(type.clone(toSignless(type.getInputs()), toSignless(type.getResults())));

  // The rules read signedness from the source, which therefore stays as it is until the end.
  Region source;
  source.takeBody(function.getBody());
  Block *body = function.addEntryBlock();
  for (auto [from, to] : llvm::zip_equal(source.getArguments(), body->getArguments()))
    to.setLoc(from.getLoc());

  Lowering lowering(body, function.getLoc());
  SmallVector<Value> results = lowering.lowerRegion(source, body->getArguments());
  func::ReturnOp::create(lowering.builder, source.front().back().getLoc(), results);
  return lowering.status();
}

} // namespace

LogicalResult convertStableHloToKernels(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && failed(convertFunction(function)))
      return failure();
  return success();
}

} // namespace faltung::kernel
