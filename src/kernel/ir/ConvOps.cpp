// `kernel.conv` and `kernel.pack_filter`.
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/OpParts.h"
#include "support/Integers.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// Checks the region of the input or the filter, whose value will be converted to `wide`.
LogicalResult verifyFactor(Region &region, StringRef name, bool isUnsigned, Type wide) {
  Operation *op = region.getParentOp();
  if (failed(verifyInputs(region, {})))
    return failure();
  YieldOp yield = findYield(region);
  Type type = yield && yield.getNumOperands() == 1 ? yield.getOperand(0).getType() : nullptr;
  if (!type || !type.isSignlessIntOrFloat())
    return op->emitOpError() << "must yield one integer or float as its " << name;
  if (isa<IntegerType>(type))
    return success();
  if (isUnsigned)
    return op->emitOpError() << "has an unsigned " << name << " of type " << type;
  if (type != wide &&
      !(isa<FloatType>(wide) && type.getIntOrFloatBitWidth() < wide.getIntOrFloatBitWidth()))
    return op->emitOpError() << "cannot widen its " << name << " from " << type << " to " << wide;
  return success();
}

/// Whether the expression adds up indices that are only multiplied and divided by positive numbers.
bool isNatural(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return !isa<AffineConstantExpr>(expr) || expr == 0;
  if (expr.getKind() == AffineExprKind::Add)
    return isNatural(binary.getLHS()) && isNatural(binary.getRHS());
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && factor.getValue() > 0 && isNatural(binary.getLHS());
}

/// Reshapes that do not line up can leave digits of sums, which the simplifier cannot always put
/// together again. For those only the size is checked, which keeps all writes inside the slice.
bool visitsSliceOnce(ConvOp conv) {
  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  SmallVector<int64_t> slice = conv.getSliceShape();
  IndexSpace space(conv.getContext(), extents);
  AffineExpr address = space.linearize(conv.getResultMap().getResults(), slice);
  bool cutsSums = llvm::any_of(space.formOf(address).terms, [](const IndexForm::Term &term) {
    return !isa<AffineDimExpr>(term.digit.source);
  });
  return productOf(slice) == productOf(extents) &&
         (cutsSums || invertAddress(space, address, extents, space.dimension(0)));
}

LogicalResult verifyResultMap(ConvOp conv) {
  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  AffineMap map = conv.getResultMap();
  ArrayRef<int64_t> shape = conv.getType().getShape();
  if (map.getNumDims() != extents.size() || map.getNumSymbols() > 0 ||
      map.getNumResults() != shape.size())
    return conv.emitOpError() << "needs a result map from " << extents.size() << " indices to "
                              << shape.size();

  if (!llvm::all_of(map.getResults(), isNatural) || !visitsSliceOnce(conv))
    return conv.emitOpError("has a result map that does more than reshape and transpose");

  SmallVector<int64_t> slice = conv.getSliceShape();
  if (conv.getDestination() ? !llvm::equal(slice, shape, std::less_equal())
                            : ArrayRef(slice) != shape)
    return conv.emitOpError() << "has a result map that fills [" << slice
                              << "], but a result of shape [" << shape << "]";
  return success();
}

LogicalResult verifyDestination(ConvOp conv) {
  Value destination = conv.getDestination();
  if (static_cast<bool>(destination) == conv.getStart().empty())
    return conv.emitOpError("needs both a destination and a start region, or neither");
  if (!destination)
    return success();
  if (destination.getType() != conv.getType())
    return conv.emitOpError("must have the type of its destination");
  SmallVector<Type> corner(conv.getType().getRank(), IndexType::get(conv.getContext()));
  return verifyRegion(conv.getStart(), {}, corner);
}

LogicalResult verifyTotals(ConvOp conv) {
  if (conv.getTotals().empty() && !conv.getKinds() && !conv.getBox())
    return success();
  if (conv.getTotals().empty() || !conv.getKinds() || !conv.getBox())
    return conv.emitOpError("needs totals, their kinds and their box, or none of them");
  if (failed(verifyKinds(conv, *conv.getKinds(), conv.getTotals().getTypes())))
    return failure();

  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  auto fits = [&](int64_t size, int64_t extent) {
    return size >= 1 && size <= extent && (extent % size == 0 || conv.getPlan());
  };
  if (!llvm::equal(*conv.getBox(), extents, fits))
    return conv.emitOpError() << "has the box [" << *conv.getBox()
                              << "], which does not divide its outputs [" << extents << "]";
  int64_t boxes = productOf(conv.countBoxes());
  for (Type type : conv.getTotals().getTypes())
    if (cast<ShapedType>(type).getNumElements() != boxes)
      return conv.emitOpError() << "has " << boxes << " boxes, but a total of type " << type;
  return success();
}

LogicalResult verifyFilter(ConvOp conv) {
  if (!conv.getFilter().empty() && conv.getPlan().has_value() == (conv.getPacked() != nullptr))
    return verifyFactor(conv.getFilter(), "filter", conv.getUnsignedFilter(), conv.getSumType());
  if (!conv.getFilter().empty() || conv.getUnsignedFilter() || !conv.getPlan() || !conv.getPacked())
    return conv.emitOpError("needs either a filter region, or a plan and a packed filter");
  return success();
}

} // namespace

void ConvOp::build(OpBuilder &builder, OperationState &state, RankedTensorType type,
                   GeometryAttr geometry, Type sumType, AffineMap resultMap, ElementBuilder input,
                   ElementBuilder filter, ElementBuilder output) {
  state.addTypes(type);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.geometry = geometry;
  properties.sum_type = TypeAttr::get(sumType);
  properties.result_map = AffineMapAttr::get(resultMap);
  properties.operandSegmentSizes = {0, 0};
  size_t rank = geometry.getAxes().size();
  addElementRegion(builder, state, rank + 2, {}, input);
  addElementRegion(builder, state, rank + 3, {}, filter);
  addElementRegion(builder, state, rank + 2, sumType, output);
  state.addRegion();
}

Type ConvOp::getInputType() { return findYield(getInput()).getOperand(0).getType(); }

SmallVector<int64_t> ConvOp::getSliceShape() {
  IndexSpace space(getContext(), getGeometry().getOutputExtents());
  return llvm::map_to_vector(getResultMap().getResults(),
                             [&](AffineExpr index) { return space.rangeOf(index).most + 1; });
}

AffineExpr ConvOp::getResultAddress() {
  IndexSpace space(getContext(), getGeometry().getOutputExtents());
  return space.linearize(getResultMap().getResults(), getType().getShape());
}

SmallVector<arith::AtomicRMWKind> ConvOp::getCombiners() {
  return getKinds() ? parseKinds(*getKinds()) : SmallVector<arith::AtomicRMWKind>();
}

SmallVector<int64_t> ConvOp::countBoxes() {
  SmallVector<int64_t> counts = getGeometry().getOutputExtents();
  for (auto [count, size] : llvm::zip_equal(counts, *getBox()))
    count = divideUp(count, size);
  return counts;
}

LogicalResult ConvOp::verify() {
  return success(
      succeeded(verifyResultMap(*this)) && succeeded(verifyDestination(*this)) &&
      succeeded(verifyTotals(*this)) &&
      succeeded(verifyFactor(getInput(), "input", getUnsignedInput(), getSumType())) &&
      succeeded(verifyFilter(*this)) &&
      succeeded(verifyRegion(getOutput(), getSumType(), getElementTypes(getResultTypes()))));
}

LogicalResult ConvOp::verifyRegions() {
  return getPlan() ? getPlanAttr().verifyUse(*this) : success();
}

LogicalResult PackFilterOp::verify() {
  return success(succeeded(getPlan().verifyUse(*this)) &&
                 succeeded(verifyFactor(getFilter(), "filter", getUnsignedFilter(),
                                        getType().getElementType())));
}

} // namespace faltung::kernel
