// ONNX has no reduction with a body of the model's own, so such a body is applied to whole tensors.
#include "onnx/export/Converter.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {

TensorBuilder::Values applyBody(Converter &c, Block &body, ValueRange arguments,
                                ValueRange wanted) {
  Sizes shape = shapeOf(arguments.front());
  IRMapping tensors;
  tensors.map(body.getArguments(), arguments);
  auto tensorOf = [&](Value scalar) -> Value {
    return tensors.contains(scalar) ? tensors.lookup(scalar) : c.b.broadcast(scalar, shape, {});
  };
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp>(op) && shapeOf(op.getResult(0)).empty()) {
      tensors.map(op.getResult(0), tensorOf(c.b.builder.clone(op)->getResult(0)));
      continue;
    }
    if (!(op.hasTrait<OpTrait::Elementwise>() || isa<SelectOp, ClampOp, BitcastConvertOp>(op)) ||
        !shapeOf(op.getResult(0)).empty())
      c.refuse("its body has " + op.getName().stripDialect() + ", which is not elementwise");
    auto operands = llvm::map_to_vector(op.getOperands(), tensorOf);
    Operation *copy = c.b.builder.clone(op, tensors);
    copy->setOperands(operands);
    copy->getResult(0).setType(tensorTypeOf(op.getResult(0)).clone(shape));
  }
  return llvm::map_to_vector(wanted, tensorOf);
}

TensorBuilder::Values combine(Converter &c, Region &body, ValueRange left, ValueRange right) {
  Block &block = body.front();
  TensorBuilder::Values arguments(left);
  llvm::append_range(arguments, right);
  Sizes shape = shapeOf(right.front());
  for (auto [x, scalar] : llvm::zip_equal(arguments, block.getArguments()))
    x = c.b.convert(shapeOf(x).empty() ? c.b.broadcast(x, shape, {}) : x, elementOf(scalar));
  return applyBody(c, block, arguments, block.getTerminator()->getOperands());
}

} // namespace faltung::onnx::writing
