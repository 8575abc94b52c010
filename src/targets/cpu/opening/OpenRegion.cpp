#include "targets/cpu/opening/OpenRegion.h"

#include "kernel/indexing/RegionIndices.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// LLVM multiplies where it knows that a divisor is a power of two, and a count is seldom this
/// small.
constexpr double largestKeptDivisor = 8;

} // namespace

OpenRegion::OpenRegion(OpenFunction &function, Region &region, ArrayRef<int64_t> extents,
                       ArrayRef<bool> areOpen)
    : builder(function.loc.getContext()), space(function.loc.getContext()), function(function),
      loc(function.loc), block(region.emplaceBlock()) {
  builder.setInsertionPointToEnd(&block);
  for (auto [extent, isOpen] : llvm::zip_equal(extents, areOpen))
    arguments.push_back(
        addIndex(addArgument(builder.getIndexType()), Interval::below(extent), isOpen));
}

Value OpenRegion::addArgument(Type type) { return block.addArgument(type, loc); }

AffineExpr OpenRegion::addIndex(Value value, Interval range, bool isOpen) {
  dimensions.push_back(value);
  openDimensions.push_back(isOpen);
  return space.addDimension(range);
}

SmallVector<Value> OpenRegion::copy(Region &source, ArrayRef<AffineExpr> point, ValueRange others) {
  for (auto [argument, index] : llvm::zip(source.getArguments(), point))
    indices[argument] = index;
  values.map(source.getArguments().drop_front(point.size()), others);
  for (Operation &op : source.front().without_terminator())
    copyOp(&op);
  return llvm::map_to_vector(source.front().getTerminator()->getOpOperands(),
                             [&](OpOperand &use) { return valueOf(use); });
}

void OpenRegion::yield(ValueRange results) { YieldOp::create(builder, loc, results); }

void OpenRegion::copyOp(Operation *op) {
  auto read = [&](Value shaped, Value buffer, ValueRange point) {
    Value result = op->getResult(0);
    AffineExpr address = addressOf(shaped, point);
    if (isOpen(address))
      openValues.insert(result);
    // LLVM does not hoist a load that a branch guards, nor then the arithmetic that follows from
    // it.
    values.map(result,
               readsCounter(op)
                   ? load(function.builder, buffer, function.size(0, false), result.getType())
                   : load(builder, buffer, valueOf(address), result.getType()));
  };
  llvm::TypeSwitch<Operation *>(op)
      // These two are made where they are used.
      .Case([&](arith::ConstantOp) {})
      .Case([&](affine::AffineApplyOp apply) {
        auto operands =
            llvm::map_to_vector(apply.getOperands(), [&](Value v) { return indexOf(v); });
        AffineMap map = apply.getAffineMap();
        indices[apply] = space.simplify(map.getResult(0).replaceDimsAndSymbols(
            ArrayRef(operands).take_front(map.getNumDims()),
            ArrayRef(operands).drop_front(map.getNumDims())));
      })
      .Case([&](tensor::ExtractOp from) {
        read(from.getTensor(), function.bufferOf(from.getTensor()), from.getIndices());
      })
      .Case([&](memref::LoadOp from) {
        read(from.getMemRef(), values.lookup(from.getMemRef()), from.getIndices());
      })
      .Case([&](memref::StoreOp to) {
        store(valueOf(to.getValueMutable()), values.lookup(to.getMemRef()),
              addressOf(to.getMemRef(), to.getIndices()));
      })
      .Default([&](Operation *) { copyAsItIs(op); });
}

void OpenRegion::copyAsItIs(Operation *op) {
  auto operands =
      llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &use) { return valueOf(use); });
  Operation *clone = builder.insert(op->cloneWithoutRegions());
  clone->setOperands(operands);
  clone->setLoc(loc);
  values.map(op->getResults(), clone->getResults());
  if (llvm::any_of(op->getOperands(), [&](Value operand) { return isOpen(operand); })) {
    openValues.insert_range(op->getResults());
    if (op->hasTrait<OpTrait::IsTerminator>())
      openValues.insert_range(op->getParentOp()->getResults());
  }

  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), clone->getRegions())) {
    if (from.empty())
      continue;
    builder.createBlock(&to);
    for (BlockArgument argument : from.getArguments())
      values.map(argument, to.addArgument(argument.getType(), loc));
    for (Operation &inner : from.front())
      copyOp(&inner);
  }
}

Value OpenRegion::load(OpBuilder &where, Value buffer, Value address, Type type) {
  Value value = memref::LoadOp::create(where, loc, buffer, address);
  if (!type.isInteger(1))
    return value;
  Value zero = arith::ConstantIntOp::create(where, loc, 0, 8);
  return arith::CmpIOp::create(where, loc, arith::CmpIPredicate::ne, value, zero);
}

void OpenRegion::store(Value value, Value buffer, AffineExpr address) {
  if (value.getType().isInteger(1))
    value = arith::ExtUIOp::create(builder, loc, builder.getI8Type(), value);
  memref::StoreOp::create(builder, loc, value, buffer, valueOf(address));
}

Value OpenRegion::valueOf(OpOperand &use) {
  if (auto constant = use.get().getDefiningOp<arith::ConstantOp>())
    return mayDiffer(constant.getValue(), use)
               ? function.lift(constant.getValue())
               : arith::ConstantOp::create(builder, loc, constant.getValue());
  Value known = values.lookupOrNull(use.get());
  return known ? known : valueOf(indices.at(use.get()));
}

Value OpenRegion::valueOf(AffineExpr index) {
  IndexForm form = space.formOf(index);
  int64_t innermost = keptStride;
  for (const auto &[digit, scale] : form.terms)
    if (isOpen(digit.source))
      innermost = std::min(innermost, std::abs(scale));

  IndexForm kept;
  auto add = [&](Value term) {
    kept.terms.push_back({{addIndex(term, Interval::unknown(), true)}});
  };
  for (const auto &[digit, scale] : form.terms) {
    if (std::abs(scale) <= innermost) {
      kept.terms.push_back({digit, scale});
      continue;
    }
    AffineExpr factor = space.exprOf({{{digit}}});
    Value &stride = strides[{factor, scale}];
    if (!stride)
      stride = function.size(scale);
    add(arith::MulIOp::create(builder, loc, applyIndex(builder, loc, factor, dimensions), stride));
  }
  if (innermost < unbounded && form.offset != 0)
    add(function.size(form.offset));
  else
    kept.offset = form.offset;
  return applyIndex(builder, loc, space.exprOf(kept), dimensions);
}

AffineExpr OpenRegion::indexOf(Value original) {
  if (std::optional<int64_t> constant = getConstantIntValue(original))
    return space.constant(*constant);
  if (!indices.contains(original)) {
    AffineExpr index =
        addIndex(values.lookup(original), rangeOfLoopIndex(original), isOpen(original));
    indices[original] = index;
  }
  return indices.at(original);
}

AffineExpr OpenRegion::addressOf(Value shaped, ValueRange originals) {
  ArrayRef<int64_t> shape = cast<ShapedType>(shaped.getType()).getShape();
  SmallVector<AffineExpr> point;
  for (auto [original, extent] : llvm::zip_equal(originals, shape))
    point.push_back(extent == 1 ? space.constant(0) : indexOf(original));
  return space.linearize(point, shape);
}

bool OpenRegion::isOpen(AffineExpr index) const {
  bool found = false;
  index.walk([&](AffineExpr part) {
    if (auto dimension = dyn_cast<AffineDimExpr>(part))
      found |= openDimensions[dimension.getPosition()];
  });
  return found;
}

bool OpenRegion::isOpen(Value original) const {
  AffineExpr index = indices.lookup(original);
  return index ? isOpen(index) : openValues.contains(original);
}

bool OpenRegion::mayDiffer(TypedAttr constant, OpOperand &use) const {
  Operation *user = use.getOwner();
  if (auto real = dyn_cast<FloatAttr>(constant)) {
    if (!real.getType().isF32() && !real.getType().isF64())
      return false;
    return isa<arith::MulFOp>(user) || (isa<arith::DivFOp>(user) && use.getOperandNumber() == 1 &&
                                        std::abs(real.getValueAsDouble()) > largestKeptDivisor);
  }
  auto integer = dyn_cast<IntegerAttr>(constant);
  return integer && !integer.getValue().isZero() && !integer.getValue().isAllOnes() &&
         integer.getValue().getBitWidth() <= 64 &&
         isa<arith::CmpIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
             arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::SelectOp>(user) &&
         llvm::any_of(user->getOperands(), [&](Value operand) { return isOpen(operand); });
}

} // namespace faltung::cpu
