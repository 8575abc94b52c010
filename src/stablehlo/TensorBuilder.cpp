// How an op gets into the IR, and what becomes of a mistake. building/ has the ops by family.
#include "stablehlo/TensorBuilder.h"

#include "stablehlo/Limits.h"
#include "stablehlo/building/CreateOp.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "support/Invariant.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// Goes from `fail` to `attempt`.
struct Mistake {
  std::string message;
  std::errc code;
};

/// Fails with the diagnostic of `check`, but only once MLIR has returned.
void requireSuccess(const TensorBuilder &b, function_ref<LogicalResult()> check) {
  std::string message;
  ScopedDiagnosticHandler handler(b.builder.getContext(), [&](Diagnostic &diagnostic) {
    message = diagnostic.str();
    for (const Diagnostic &note : diagnostic.getNotes())
      message += "\nnote: " + note.str();
  });
  if (failed(check()))
    b.fail(message);
}

void fillRegion(TensorBuilder &b, Region &region, TypeRange arguments, TensorBuilder::Body body) {
  OpBuilder::InsertionGuard guard(b.builder);
  Block *block =
      b.builder.createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), b.loc));
  TensorBuilder::Values results = body(block->getArguments());
  ReturnOp::create(b.builder, b.loc, results);
}

} // namespace

ArrayRef<int64_t> shapeOf(Value tensor) { return cast<ShapedType>(tensor.getType()).getShape(); }

bool hasStaticShapes(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}

int64_t Tensor::size(int64_t axis) const {
  if (axis < 0 || axis >= rank())
    owner->fail(describe(getType()) + " has no dimension " + Twine(axis));
  return shape()[axis];
}

llvm::Error TensorBuilder::attempt(function_ref<void()> steps) {
  Block *block = builder.getInsertionBlock();
  Block::iterator end = builder.getInsertionPoint();
  auto lastOp = [&] { return end == block->begin() ? nullptr : &*std::prev(end); };
  llvm::scope_exit undo([&, kept = lastOp()] {
    while (lastOp() != kept)
      lastOp()->erase();
  });
  llvm::SaveAndRestore attempting(isAttempt, true);
  try {
    steps();
  } catch (const Mistake &mistake) {
    return llvm::createStringError(std::make_error_code(mistake.code), mistake.message);
  }
  undo.release();
  return llvm::Error::success();
}

void TensorBuilder::fail(const Twine &message, std::errc code) const {
  invariant(isAttempt, "a pass builds only valid ops: " + message);
  throw Mistake{message.str(), code};
}

void TensorBuilder::require(StringRef subject,
                            function_ref<LogicalResult(const Constraints &)> check) const {
  requireSuccess(*this, [&] { return check(Constraints(builder.getContext(), loc, subject, {})); });
}

RankedTensorType TensorBuilder::tensorType(Ints shape, Type element) const {
  // What a pass makes of a tensor at the limits may be beyond them.
  if (isAttempt) {
    for (int64_t size : shape)
      if (size < 0)
        fail("a shape has the negative size " + Twine(size));
    if (std::string objection = objectionTo(shape); !objection.empty())
      fail(describe(RankedTensorType::get(shape, element)) + " is too large: " + objection,
           beyondLimit);
  }
  return RankedTensorType::get(shape, element);
}

TensorBuilder::Values TensorBuilder::createAll(const Op &op) {
  OperationState state(loc, op.name);
  state.addOperands(op.operands);
  for (auto [name, value] : op.attributes)
    if (value)
      state.addAttribute(name, value);
  if (op.type)
    state.addTypes(op.type);
  for (Body body : op.bodies)
    fillRegion(*this, *state.addRegion(), op.bodyArguments, body);

  OwningOpRef<Operation *> created;
  requireSuccess(*this, [&] {
    created = createOp(state);
    return success(static_cast<bool>(created));
  });
  for (Value result : created.get()->getResults())
    if (auto type = dyn_cast<RankedTensorType>(result.getType()); type && (isAttempt || op.element))
      result.setType(tensorType(type.getShape(), op.element ? op.element : type.getElementType()));

  if (Value simpler = simplerForm(*this, created.get()))
    return {simpler};
  return builder.insert(created.release())->getResults();
}

TensorBuilder::Values TensorBuilder::whileLoop(ValueRange state,
                                               function_ref<Value(ValueRange)> goesOn, Body step) {
  auto condition = [&](ValueRange current) { return Values{goesOn(current)}; };
  return createAll({.name = "stablehlo.while",
                    .operands = state,
                    .bodyArguments = llvm::to_vector(state.getTypes()),
                    .bodies = {condition, step}});
}

} // namespace faltung::stablehlo
