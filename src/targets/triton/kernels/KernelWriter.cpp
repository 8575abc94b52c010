#include "targets/triton/kernels/KernelWriter.h"

#include "kernel/indexing/RegionIndices.h"
#include "support/Invariant.h"
#include "targets/triton/kernels/Elements.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::triton {

SmallVector<Value> readsOf(ArrayRef<Region *> regions) {
  SetVector<Value> tensors;
  for (Region *region : regions)
    getUsedValuesDefinedAbove(*region, *region, tensors);
  return tensors.takeVector();
}

void KernelWriter::takeTensors(ArrayRef<Value> tensors, StringRef stem) {
  for (Value tensor : tensors) {
    terms[tensor] = {text.freshName(stem)};
    text.addParameter(terms[tensor].text);
  }
}

std::string KernelWriter::shapeText(Axes axes) const {
  return spell("({}, {})", axes & rowAxis ? rows.text : "1",
               axes & columnAxis ? columns.text : "1");
}

std::string KernelWriter::expand(const Term &term, Axes axes) const {
  if (!(axes & ~term.axes))
    return term.text;
  return spell("tl.broadcast_to({}, {})", term.text, shapeText(axes | term.axes));
}

Term KernelWriter::load(StringRef pointer, AffineExpr address, Type type, Mask mask) {
  Term place = indices.point(pointer, address);
  mask &= place.valid;
  std::string rest = mask.isFull() ? "" : spell(", {}, {}", mask.text(), zeroText(type));
  return {.text = text.assign("v", spell("tl.load({}{})", expand(place, mask.axes()), rest)),
          .axes = place.axes | mask.axes(),
          .valid = place.valid,
          .loaded = mask};
}

void KernelWriter::store(StringRef pointer, AffineExpr address, const Term &value, Mask mask) {
  Term place = indices.point(pointer, address);
  mask &= place.valid;
  text.line(spell("tl.store({}, {}{})", expand(place, mask.axes() | value.axes), value.text,
                  mask.isFull() ? "" : ", " + mask.text()));
}

Term KernelWriter::keepOnly(Term value, Type type, const Mask &mask) {
  if (!value.loaded.implies(mask)) {
    value.text =
        text.let("v", spell("tl.where({}, {}, {})", mask.text(), value.text, zeroText(type)));
    value.axes |= mask.axes();
  }
  return value;
}

Term KernelWriter::termOf(Value value) {
  return value.getType().isIndex() ? indices.materialize(exprOf(value)) : terms.at(value);
}

Term KernelWriter::tensorOf(Value value) {
  Term term = termOf(value);
  term.text = typedText(term, value.getType());
  term.isLiteral = false;
  return term;
}

void KernelWriter::define(Value value, Term term) {
  if (value.getType().isIndex())
    exprs[value] = indices.addVariable(std::move(term));
  else
    terms[value] = std::move(term);
}

ValueRange KernelWriter::run(Region &region, ArrayRef<AffineExpr> point, const Mask &active,
                             ArrayRef<Term> others) {
  regionLanes = {};
  for (auto [argument, index] : llvm::zip(region.getArguments(), point)) {
    exprs[argument] = index;
    regionLanes &= indices.point("", index).valid;
  }
  for (auto [argument, term] : llvm::zip(region.getArguments().drop_front(point.size()), others))
    terms[argument] = term;
  return writeBlock(region.front(), active);
}

Term KernelWriter::evaluate(Region &region, ArrayRef<AffineExpr> point, const Mask &active,
                            ArrayRef<Term> others) {
  return tensorOf(run(region, point, active, others).front());
}

ValueRange KernelWriter::writeBlock(Block &block, const Mask &active) {
  for (Operation &op : block.without_terminator())
    writeOp(&op, active);
  return block.getTerminator()->getOperands();
}

void KernelWriter::writeOp(Operation *op, const Mask &active) {
  auto exprsOf = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return exprOf(value); });
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) {
        if (constant.getType().isIndex())
          exprs[constant] = indices.space.constant(cast<IntegerAttr>(constant.getValue()).getInt());
        else
          terms[constant] = constantTerm(constant.getValue());
      })
      .Case([&](affine::AffineApplyOp apply) {
        SmallVector<AffineExpr> operands = exprsOf(apply.getOperands());
        AffineMap map = apply.getAffineMap();
        exprs[apply] = indices.space.simplify(map.getResult(0).replaceDimsAndSymbols(
            ArrayRef(operands).take_front(map.getNumDims()),
            ArrayRef(operands).drop_front(map.getNumDims())));
      })
      .Case<tensor::ExtractOp, memref::LoadOp>([&](Operation *) { writeRead(op, active); })
      .Case([&](memref::StoreOp write) {
        Term value = tensorOf(write.getValue());
        store(terms.at(write.getMemref()).text, addressOf(write.getMemref(), write.getIndices()),
              value, active);
      })
      .Case([&](scf::IfOp branch) { writeBranch(branch, active); })
      .Case<scf::ForOp, scf::WhileOp>([&](auto loop) { writeLoop(loop, active); })
      .Default([&](Operation *) {
        auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) { return termOf(x); });
        define(op->getResult(0), writeElementOp(text, op, operands));
      });
}

AffineExpr KernelWriter::addressOf(Value tensor, ValueRange place) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  SmallVector<AffineExpr> point;
  for (auto [index, size] : llvm::zip_equal(place, shape))
    point.push_back(size == 1 ? indices.space.constant(0) : exprOf(index));
  return indices.space.linearize(point, shape);
}

void KernelWriter::writeRead(Operation *op, const Mask &active) {
  Value tensor = op->getOperand(0);
  AffineExpr address = addressOf(tensor, op->getOperands().drop_front());
  // A mask would give the value more axes. A buffer's elements each belong to one lane.
  bool isHarmless =
      isa<tensor::ExtractOp>(op) &&
      indices.isWithin(address, cast<ShapedType>(tensor.getType()).getNumElements()) &&
      (active.axes() & ~indices.point("", address).axes);
  terms[op->getResult(0)] = load(terms.at(tensor).text, address, op->getResult(0).getType(),
                                 isHarmless ? Mask() : active);
}

void KernelWriter::writeBranch(scf::IfOp op, const Mask &active) {
  Term condition = termOf(op.getCondition());
  auto writeSide = [&](Block &side, const std::string &test) {
    ValueRange yielded = writeBlock(side, active & condition.valid & Mask(test, condition.axes));
    return llvm::map_to_vector(yielded, [&](Value value) { return termOf(value); });
  };
  SmallVector<Term> first = writeSide(*op.thenBlock(), condition.text);
  if (!op.elseBlock())
    return;
  SmallVector<Term> second = writeSide(*op.elseBlock(), "~" + condition.text);
  for (auto [result, ifTrue, ifFalse] : llvm::zip_equal(op.getResults(), first, second))
    define(result, writeSelect(text, condition, ifTrue, ifFalse, result.getType()));
}

SmallVector<Term> KernelWriter::startState(ValueRange initial) {
  return llvm::map_to_vector(initial, [&](Value value) {
    return Term{text.assign("state", expand(tensorOf(value))), bothAxes, regionLanes};
  });
}

void KernelWriter::advanceState(ArrayRef<Term> state, ValueRange next, const Mask &moving) {
  SmallVector<std::string> names, values;
  for (auto [old, value] : llvm::zip_equal(state, next)) {
    Term term = tensorOf(value);
    names.push_back(old.text);
    values.push_back(moving.isFull()
                         ? expand(term)
                         : spell("tl.where({}, {}, {})", moving.text(), term.text, old.text));
  }
  if (!state.empty())
    text.line(llvm::join(names, ", ") + " = " + llvm::join(values, ", "));
}

void KernelWriter::writeLoop(scf::ForOp op, const Mask &active) {
  kernel::Interval range = kernel::rangeOfLoopIndex(op.getInductionVar());
  std::optional<int64_t> steps = getConstantIntValue(op.getUpperBound());
  invariant(steps && (*steps == 0 || range.least == 0), "a kernel's loops count from zero");
  SmallVector<Term> state = startState(op.getInitArgs());
  std::string counter = text.freshName("step");
  if (*steps > 0)
    text.block(spell("for {} in range({})", counter, *steps), [&] {
      exprs[op.getInductionVar()] = indices.addCounter(counter, *steps);
      for (auto [argument, term] : llvm::zip_equal(op.getRegionIterArgs(), state))
        define(argument, term);
      advanceState(state, writeBlock(*op.getBody(), active), {});
    });
  for (auto [result, term] : llvm::zip_equal(op.getResults(), state))
    define(result, term);
}

/// Goes on until the last lane has finished.
void KernelWriter::writeLoop(scf::WhileOp op, const Mask &active) {
  invariant(llvm::equal(op.getConditionOp().getArgs(), op.getBeforeArguments()),
            "the test of a loop leaves its state alone");
  SmallVector<Term> state = startState(op.getInits());
  auto defineState = [&](ValueRange values) {
    for (auto [value, term] : llvm::zip_equal(values, state))
      define(value, term);
  };
  Mask lanes = active & regionLanes;
  std::string running =
      text.assign("running", spell("tl.full({}, 1, tl.int1){}", shapeText(bothAxes),
                                   lanes.isFull() ? "" : " & " + lanes.text()));
  text.block(spell("while holds_anywhere({}, None)", running), [&] {
    defineState(op.getBeforeArguments());
    Value goesOn = writeBlock(*op.getBeforeBody(), {running, bothAxes}).front();
    Mask moving(text.assign("moving", running + " & " + termOf(goesOn).text), bothAxes);
    defineState(op.getAfterArguments());
    advanceState(state, writeBlock(*op.getAfterBody(), moving), moving);
    text.line(running + " = " + moving.text());
  });
  defineState(op.getResults());
}

} // namespace faltung::triton
