#include "kernel/lowering/ConvertStableHlo.h"

#include "kernel/lowering/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

void convertFunction(func::FuncOp function, const Policy &policy) {
  FunctionType type = function.getFunctionType();
  function.setType(type.clone(toSignless(type.getInputs()), toSignless(type.getResults())));

  // The rules read signedness from the source, which therefore stays as it is until the end.
  Region source;
  source.takeBody(function.getBody());
  Block *body = function.addEntryBlock();
  for (auto [from, to] : llvm::zip_equal(source.getArguments(), body->getArguments()))
    to.setLoc(from.getLoc());

  Lowering lowering(body, function.getLoc(), policy.lowering);
  SmallVector<Value> results = lowering.lowerRegion(source, body->getArguments());
  func::ReturnOp::create(lowering.builder, source.front().back().getLoc(), results);
}

} // namespace

LogicalResult convertStableHlo(ModuleOp module, const Policy &policy) {
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      convertFunction(function, policy);
  return success();
}

} // namespace faltung::kernel
