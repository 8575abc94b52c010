#include "targets/cpu/opening/OpenFunction.h"

#include "support/Invariant.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {

MemRefType getBufferType(Type element) {
  return MemRefType::get(
      mostElements, element.isInteger(1) ? IntegerType::get(element.getContext(), 8) : element);
}

OpenFunction::OpenFunction(func::FuncOp function, TypeRange tensors)
    : body(function.getBody().emplaceBlock()), loc(function.getLoc()),
      builder(OpBuilder::atBlockEnd(&body)) {
  for (Type tensor : tensors)
    body.addArgument(getBufferType(getElementTypeOrSelf(tensor)), loc);
  for (Type element : {builder.getI64Type(), builder.getI8Type()})
    body.addArgument(getBufferType(element), loc);
  body.addArgument(builder.getIndexType(), loc);
  function.setType(builder.getFunctionType(body.getArgumentTypes(), {}));
  builder.setInsertionPoint(func::ReturnOp::create(builder, loc));
}

void OpenFunction::standFor(ValueRange tensors) {
  for (auto [tensor, buffer] : llvm::zip(tensors, body.getArguments()))
    buffers[tensor] = buffer;
}

Value OpenFunction::bufferOf(Value tensor) const {
  Value buffer = buffers.lookup(tensor);
  invariant(buffer, "a kernel is given each tensor that it reads or writes");
  return buffer;
}

Value OpenFunction::size(int64_t value, bool isOpen) {
  return isOpen ? lift(builder.getIndexAttr(value))
                : arith::ConstantIndexOp::create(builder, loc, value);
}

Value OpenFunction::lift(TypedAttr constant) {
  auto real = dyn_cast<FloatAttr>(constant);
  APInt bits = real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(constant).getValue();
  Value value = memref::LoadOp::create(builder, loc, body.getArguments().end()[-3],
                                       size(std::ssize(table), /*isOpen=*/false));
  table.push_back(bits.getSExtValue());
  if (constant.getType().isIndex())
    return arith::IndexCastOp::create(builder, loc, constant.getType(), value);
  if (bits.getBitWidth() < 64)
    value =
        arith::TruncIOp::create(builder, loc, builder.getIntegerType(bits.getBitWidth()), value);
  return real ? arith::BitcastOp::create(builder, loc, real.getType(), value) : value;
}

} // namespace faltung::cpu
