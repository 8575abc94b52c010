#include "kernel/indexing/RegionIndices.h"

#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace faltung::kernel {

RegionIndices::RegionIndices(Region &region, Clamps clamps)
    : extents(getIndexExtents(region)), space(region.getContext(), extents), clamps(clamps),
      dimensions(region.getArguments().take_front(extents.size())) {}

AffineExpr RegionIndices::exprOf(Value index) {
  if (AffineExpr known = exprs.lookup(index))
    return known;
  AffineExpr expr = analyse(index);
  exprs[index] = expr;
  return expr;
}

AffineExpr RegionIndices::analyse(Value index) {
  ArrayRef<Value> own = ArrayRef(dimensions).take_front(extents.size());
  if (const Value *found = llvm::find(own, index); found != own.end())
    return space.simplify(space.dimension(found - own.begin()));
  if (std::optional<int64_t> value = getConstantIntValue(index))
    return space.constant(*value);
  Operation *op = index.getDefiningOp();
  if (auto apply = dyn_cast_or_null<affine::AffineApplyOp>(op)) {
    auto operands = llvm::map_to_vector(apply.getOperands(), [&](Value v) { return exprOf(v); });
    AffineMap map = apply.getAffineMap();
    return space.simplify(
        map.getResult(0).replaceDimsAndSymbols(ArrayRef(operands).take_front(map.getNumDims()),
                                               ArrayRef(operands).drop_front(map.getNumDims())));
  }
  if (auto table = dyn_cast_or_null<tensor::ExtractOp>(op); table && clamps == Clamps::Ignored)
    return addressOf(table);
  if (clamps == Clamps::Ignored && op && isIntegerArithmetic(op)) {
    for (Value operand : op->getOperands().drop_front(isa<arith::SelectOp>(op)))
      if (!isa<AffineConstantExpr>(exprOf(operand)))
        return exprOf(operand);
    return space.constant(0);
  }
  dimensions.push_back(index);
  return space.simplify(space.addDimension(rangeOfLoopIndex(index)));
}

SmallVector<AffineExpr> RegionIndices::indicesOf(ShapedType type, ValueRange values) {
  SmallVector<AffineExpr> indices;
  for (auto [index, size] : llvm::zip(values, type.getShape()))
    indices.push_back(size == 1 ? space.constant(0) : exprOf(index));
  return indices;
}

SmallVector<AffineExpr> RegionIndices::indicesOf(tensor::ExtractOp read) {
  return indicesOf(read.getTensor().getType(), read.getIndices());
}

AffineExpr RegionIndices::addressOf(ShapedType type, ValueRange indices) {
  return space.linearize(indicesOf(type, indices), type.getShape());
}

AffineExpr RegionIndices::addressOf(tensor::ExtractOp read) {
  return addressOf(read.getTensor().getType(), read.getIndices());
}

Value RegionIndices::materialize(OpBuilder &builder, Location loc, AffineExpr expr) {
  return applyIndex(builder, loc, expr, dimensions);
}

bool readsCounter(Operation *op) {
  auto read = dyn_cast<tensor::ExtractOp>(op);
  return read && read.getType().isInteger() && read.getTensor().getType().getNumElements() == 1;
}

bool isIntegerArithmetic(Operation *op) {
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  return op->getNumRegions() == 0 && op->getNumResults() == 1 &&
         isInteger(op->getResult(0).getType()) && llvm::all_of(op->getOperandTypes(), isInteger);
}

Value applyIndex(OpBuilder &builder, Location loc, AffineExpr expr, ValueRange dimensions) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return arith::ConstantIndexOp::create(builder, loc, constant.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return dimensions[dimension.getPosition()];
  SmallVector<Value> operands;
  SmallVector<AffineExpr> renamed;
  for (auto [position, value] : llvm::enumerate(dimensions)) {
    renamed.push_back(builder.getAffineDimExpr(operands.size()));
    if (expr.isFunctionOfDim(position))
      operands.push_back(value);
  }
  return affine::AffineApplyOp::create(
      builder, loc, AffineMap::get(operands.size(), 0, expr.replaceDims(renamed)), operands);
}

SmallVector<Value> applyIndices(OpBuilder &builder, Location loc, ArrayRef<AffineExpr> exprs,
                                ValueRange dimensions) {
  return llvm::map_to_vector(
      exprs, [&](AffineExpr expr) { return applyIndex(builder, loc, expr, dimensions); });
}

Interval rangeOfLoopIndex(Value index) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(index)) {
    std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> end = getConstantIntValue(loop.getUpperBound());
    if (first && end && *first < *end)
      return {*first, *end - 1};
  }
  return Interval::unknown();
}

std::optional<SmallVector<AffineExpr>> invertAddress(IndexSpace &space, AffineExpr address,
                                                     ArrayRef<int64_t> extents,
                                                     AffineExpr position) {
  IndexForm form = space.formOf(address);
  llvm::sort(form.terms, [](auto &a, auto &b) { return a.scale < b.scale; });
  SmallVector<AffineExpr> inverse(extents.size(), space.constant(0));
  SmallVector<SmallVector<std::pair<int64_t, int64_t>>> digits(extents.size());

  // The digits must be those of a number system for the address...
  int64_t total = productOf(extents);
  int64_t covered = 1;
  for (const auto &[digit, scale] : form.terms) {
    auto dimension = dyn_cast<AffineDimExpr>(digit.source);
    if (!dimension || dimension.getPosition() >= extents.size() || scale != covered)
      return std::nullopt;
    int64_t base = space.rangeOf(digit).most + 1;
    covered *= base;
    AffineExpr part = position.floorDiv(scale);
    AffineExpr &index = inverse[dimension.getPosition()];
    index = index + (covered == total ? part : part % base) * digit.divisor;
    digits[dimension.getPosition()].emplace_back(digit.divisor, base);
  }
  if (form.offset != 0 || covered != total)
    return std::nullopt;

  // ...and for each dimension.
  for (auto [parts, extent] : llvm::zip(digits, extents)) {
    llvm::sort(parts);
    int64_t reached = 1;
    for (auto [divisor, base] : parts) {
      if (divisor != reached)
        return std::nullopt;
      reached *= base;
    }
    if (reached != extent)
      return std::nullopt;
  }
  return inverse;
}

} // namespace faltung::kernel
