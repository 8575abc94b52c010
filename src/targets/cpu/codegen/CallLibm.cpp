#include "targets/cpu/codegen/CallLibm.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {

void callLibm(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp, math::ErfOp, math::ErfcOp,
            math::ExpM1Op, math::Log1pOp>(op))
      ops.push_back(op);
  });

  SymbolTable symbols(module);
  for (Operation *op : ops) {
    Location loc = op->getLoc();
    OpBuilder builder(op);
    Value operand = op->getOperand(0);
    Type element = getElementTypeOrSelf(operand);
    if (!element.isF32() && !element.isF64())
      continue;
    std::string name = op->getName().stripDialect().str() + (element.isF32() ? "f" : "");
    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee) {
      callee = func::FuncOp::create(loc, name, builder.getFunctionType(element, element));
      callee.setPrivate();
      symbols.insert(callee);
    }

    auto call = [&](Value x) { return func::CallOp::create(builder, loc, callee, x).getResult(0); };
    Value result;
    if (isa<VectorType>(operand.getType())) {
      ValueRange lanes = vector::ToElementsOp::create(builder, loc, operand).getResults();
      result = vector::FromElementsOp::create(builder, loc, operand.getType(),
                                              llvm::map_to_vector(lanes, call));
    } else {
      result = call(operand);
    }
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
}

} // namespace faltung::cpu
