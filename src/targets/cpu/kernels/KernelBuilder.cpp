// Indices and control flow. The rest is in KernelSizes.cpp and KernelMemory.cpp.
#include "targets/cpu/kernels/KernelBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {

Index KernelBuilder::bind(Value value, Interval range) {
  dimensions.push_back(value);
  return space.simplify(space.addDimension(range));
}

Index KernelBuilder::bindNumber(Value number, int64_t extent) {
  return bind(create<arith::IndexCastOp>(builder.getIndexType(), number), Interval::below(extent));
}

Index KernelBuilder::name(Index index) {
  index = space.simplify(index);
  return isa<AffineBinaryOpExpr>(index) ? bind(valueOf(index), space.rangeOf(index)) : index;
}

Index KernelBuilder::assume(Index index, int64_t extent) {
  if (Interval range = space.rangeOf(index); range.least >= 0 && range.most < extent)
    return index;
  return bind(valueOf(index), Interval::below(extent));
}

SmallVector<Index> KernelBuilder::constants(ArrayRef<int64_t> values) const {
  return llvm::map_to_vector(values, [&](int64_t value) { return constant(value); });
}

Value KernelBuilder::constantLike(Value like, int64_t value) {
  TypedAttr attribute = builder.getIndexAttr(value);
  if (auto type = dyn_cast<VectorType>(like.getType()))
    attribute = DenseElementsAttr::get(type, attribute);
  return create<arith::ConstantOp>(attribute);
}

Value KernelBuilder::valueOf(const Digit &digit) {
  auto dimension = dyn_cast<AffineDimExpr>(digit.source);
  Value value = dimension ? dimensions[dimension.getPosition()] : valueOf(digit.source);
  bool isNatural = space.rangeOf(digit.source).least >= 0;
  if (digit.divisor > 1) {
    Value divisor = constantLike(value, digit.divisor);
    value = isNatural ? Value(create<arith::DivUIOp>(value, divisor))
                      : create<arith::FloorDivSIOp>(value, divisor);
  }
  if (digit.modulus == 0)
    return value;
  Value modulus = constantLike(value, digit.modulus);
  if (!isNatural)
    value = create<arith::AddIOp>(create<arith::RemSIOp>(value, modulus), modulus);
  return create<arith::RemUIOp>(value, modulus);
}

Value KernelBuilder::valueOf(const IndexForm &form) {
  Value scalar;
  Value vector;
  auto add = [&](Value &sum, Value term) { sum = sum ? create<arith::AddIOp>(sum, term) : term; };
  for (const auto &[digit, scale] : form.terms) {
    Value term = valueOf(digit);
    if (scale != 1)
      term = create<arith::MulIOp>(term, constantLike(term, scale));
    add(isa<VectorType>(term.getType()) ? vector : scalar, term);
  }
  if (form.offset != 0 || form.terms.empty())
    add(scalar, create<arith::ConstantIndexOp>(form.offset));
  if (vector && scalar)
    add(vector, create<vector::BroadcastOp>(vector.getType(), scalar));
  return vector ? vector : scalar;
}

bool KernelBuilder::variesByLane(Index index) const {
  bool varies = false;
  index.walk([&](Index part) {
    if (auto dimension = dyn_cast<AffineDimExpr>(part))
      varies |= isa<VectorType>(dimensions[dimension.getPosition()].getType());
  });
  return varies;
}

Value KernelBuilder::compare(arith::CmpIPredicate predicate, Index index, int64_t bound) {
  return create<arith::CmpIOp>(predicate, valueOf(index), valueOf(constant(bound)));
}

Values KernelBuilder::fold(ArrayRef<Index> counts, ValueRange initial,
                           function_ref<Values(ArrayRef<Index>, ValueRange)> body) {
  SmallVector<Index> point;
  auto enter = [&](auto &self, ValueRange carried) -> Values {
    if (point.size() == counts.size())
      return body(point, carried);
    Index count = counts[point.size()];
    Interval range = space.rangeOf(count);
    if (range.most < 1)
      return carried;
    if (range.least == 1 && range.most == 1) {
      point.push_back(constant(0));
      return self(self, carried);
    }
    auto loop = create<scf::ForOp>(valueOf(constant(0)), valueOf(count), valueOf(constant(1)),
                                   carried, [](OpBuilder &, Location, Value, ValueRange) {});
    if (loopAnnotation)
      loop->setAttr("loop_annotation", loopAnnotation);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    point.push_back(bind(loop.getInductionVar(), Interval::below(range.most)));
    create<scf::YieldOp>(self(self, loop.getRegionIterArgs()));
    return loop.getResults();
  };
  return enter(enter, initial);
}

void KernelBuilder::nest(ArrayRef<Index> counts, function_ref<void(ArrayRef<Index>)> body) {
  fold(counts, {}, [&](ArrayRef<Index> point, ValueRange) {
    body(point);
    return Values();
  });
}

void KernelBuilder::nest(ArrayRef<int64_t> counts, function_ref<void(ArrayRef<Index>)> body) {
  nest(constants(counts), body);
}

void KernelBuilder::loop(Index count, function_ref<void(Index)> body) {
  nest(ArrayRef(count), [&](ArrayRef<Index> point) { body(point.front()); });
}

void KernelBuilder::keepLoopsRolled(function_ref<void()> body) {
  MLIRContext *context = builder.getContext();
  auto never =
      LLVM::LoopUnrollAttr::get(context, builder.getBoolAttr(true), {}, {}, {}, {}, {}, {});
  llvm::SaveAndRestore<Attribute> scope(
      loopAnnotation, LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, never, {}, {}, {}, {}, {},
                                                    {}, {}, {}, {}, {}, {}));
  body();
}

void KernelBuilder::when(Value condition, function_ref<void()> then,
                         function_ref<void()> otherwise) {
  if (!condition)
    return then();
  auto branch = create<scf::IfOp>(condition, /*withElseRegion=*/static_cast<bool>(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(branch.thenYield());
  then();
  if (otherwise) {
    builder.setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

Values KernelBuilder::branch(Value condition, function_ref<Values()> then,
                             function_ref<Values()> otherwise) {
  if (!condition)
    return then();
  std::array<Block *, 2> blocks = {new Block(), new Block()};
  std::array<Values, 2> results;
  {
    OpBuilder::InsertionGuard guard(builder);
    for (auto [block, yielded, emit] : llvm::zip(blocks, results, std::array{then, otherwise})) {
      builder.setInsertionPointToEnd(block);
      yielded = emit();
    }
    for (size_t side : {0, 1}) {
      builder.setInsertionPointToEnd(blocks[side]);
      for (auto [own, other] : llvm::zip(results[side], results[1 - side]))
        if (auto type = dyn_cast<VectorType>(other.getType()))
          own = spread(own, type.getNumElements());
      create<scf::YieldOp>(results[side]);
    }
  }
  auto op = create<scf::IfOp>(ValueRange(results[0]).getTypes(), condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  op.getThenRegion().push_back(blocks[0]);
  op.getElseRegion().push_back(blocks[1]);
  return op.getResults();
}

Values KernelBuilder::withLanes(int64_t count, Index remaining,
                                function_ref<Values(const Lanes &)> body) {
  Interval range = space.rangeOf(remaining);
  auto masked = [&] { return body(makeLanes(count, remaining)); };
  if (count == 1 || range.least >= count || range.most < count)
    return masked();
  Value isFull = compare(arith::CmpIPredicate::sge, remaining, count);
  return branch(isFull, [&] { return body(allLanes(count)); }, masked);
}

Lanes KernelBuilder::makeLanes(int64_t count, Index remaining) {
  if (count == 1)
    return {1, constant(0), nullptr};
  Interval range = space.rangeOf(remaining);
  auto numbers = DenseIntElementsAttr::get(VectorType::get({count}, builder.getIndexType()),
                                           llvm::to_vector(llvm::seq<int64_t>(count)));
  Lanes lanes{count,
              bind(create<arith::ConstantOp>(numbers),
                   Interval::below(std::clamp<int64_t>(range.most, 1, count))),
              nullptr};
  if (range.least < count)
    lanes.mask = create<vector::CreateMaskOp>(VectorType::get({count}, builder.getI1Type()),
                                              valueOf(minimum(remaining, count)));
  return lanes;
}

void KernelBuilder::loopOverLanes(Index count, int64_t lanes,
                                  function_ref<void(Index, const Lanes &)> body) {
  bool isWhole = space.simplify(count % lanes) == 0;
  loop(name(count.ceilDiv(lanes)), [&](Index vector) {
    withLanes(lanes, isWhole ? constant(lanes) : count - vector * lanes, [&](const Lanes &used) {
      body(vector * lanes + used.index, used);
      return Values();
    });
  });
}

} // namespace faltung::cpu
