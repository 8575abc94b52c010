#include "kernel/ir/KernelOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

SmallVector<int64_t> extentsOf(ArrayRef<AxisAttr> axes, int64_t (AxisAttr::*size)() const,
                               ArrayRef<int64_t> channels) {
  SmallVector<int64_t> extents;
  for (AxisAttr axis : axes)
    extents.push_back((axis.*size)());
  llvm::append_range(extents, channels);
  return extents;
}

/// Adds a region that takes indices and then `others`, and returns what it yields.
ValueRange addRegion(OpBuilder &builder, OperationState &state, size_t indices, TypeRange others,
                     ElementsBuilder fill) {
  OpBuilder::InsertionGuard guard(builder);
  SmallVector<Type> types(indices, builder.getIndexType());
  llvm::append_range(types, others);
  Block *block = builder.createBlock(state.addRegion(), {}, types,
                                     SmallVector<Location>(types.size(), state.location));
  SmallVector<Value> values = fill(builder, state.location, block->getArguments());
  return YieldOp::create(builder, state.location, values).getValues();
}

Type addElementRegion(OpBuilder &builder, OperationState &state, size_t indices, TypeRange others,
                      ElementBuilder element) {
  auto fill = [&](OpBuilder &b, Location loc, ValueRange arguments) {
    return SmallVector<Value>{element(b, loc, arguments)};
  };
  return addRegion(builder, state, indices, others, fill).front().getType();
}

LogicalResult verifyRegion(Region &region, TypeRange others, TypeRange yielded) {
  Operation *op = region.getParentOp();
  SmallVector<Type> expected(getIndexExtents(region).size(), IndexType::get(op->getContext()));
  llvm::append_range(expected, others);
  if (!llvm::equal(region.getArgumentTypes(), expected))
    return op->emitOpError() << "region " << region.getRegionNumber() << " must take (" << expected
                             << ")";
  auto yield = region.front().empty() ? nullptr : dyn_cast<YieldOp>(region.front().back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), yielded))
    return op->emitOpError() << "region " << region.getRegionNumber() << " must yield (" << yielded
                             << ")";
  return success();
}

SmallVector<Type> asMemRefs(TypeRange tensors) {
  return llvm::map_to_vector(tensors, [](Type type) -> Type {
    return MemRefType::get(cast<ShapedType>(type).getShape(), getElementTypeOrSelf(type));
  });
}

} // namespace

bool isKernelOp(Operation *op) { return isa<MapOp, ReduceOp, ConvOp, PackFilterOp, UpdateOp>(op); }

int64_t getStorageBytes(Type elementType) {
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

SmallVector<int64_t> getIndexExtents(Region &region) {
  Operation *op = region.getParentOp();
  if (auto map = dyn_cast<MapOp>(op))
    return llvm::to_vector(map.getType().getShape());
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    SmallVector<int64_t> extents(reduce.getShape());
    llvm::append_range(extents, reduce.getExtents());
    return extents;
  }
  if (auto pack = dyn_cast<PackFilterOp>(op))
    return pack.getGeometry().getFilterExtents();
  if (auto update = dyn_cast<UpdateOp>(op))
    return llvm::to_vector(update.getGrid());
  auto conv = cast<ConvOp>(op);
  if (&region == &conv.getInput())
    return conv.getGeometry().getInputExtents();
  return &region == &conv.getFilter() ? conv.getGeometry().getFilterExtents()
                                      : conv.getGeometry().getOutputExtents();
}

SmallVector<int64_t> GeometryAttr::getInputExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getInput, {getGroups(), getInputChannels()});
}

SmallVector<int64_t> GeometryAttr::getFilterExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getWindow,
                   {getGroups(), getInputChannels(), getOutputChannels()});
}

SmallVector<int64_t> GeometryAttr::getOutputExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getOutput, {getGroups(), getOutputChannels()});
}

LogicalResult GeometryAttr::verify(function_ref<InFlightDiagnostic()> emitError, int64_t groups,
                                   int64_t inputChannels, int64_t outputChannels,
                                   ArrayRef<AxisAttr> axes) {
  if (axes.empty())
    return emitError() << "a convolution needs an axis";
  int64_t least = std::min({groups, inputChannels, outputChannels});
  for (AxisAttr axis : axes)
    least = std::min({least, axis.getInput(), axis.getOutput(), axis.getWindow(), axis.getStride(),
                      axis.getInputDilation(), axis.getWindowDilation()});
  if (least < 1)
    return emitError() << "sizes, strides and dilations must be positive, but one is " << least;
  return success();
}

void MapOp::build(OpBuilder &builder, OperationState &state, RankedTensorType type,
                  ElementBuilder element) {
  state.addTypes(type);
  addElementRegion(builder, state, type.getRank(), {}, element);
}

LogicalResult MapOp::verify() { return verifyRegion(getBody(), {}, getType().getElementType()); }

void ReduceOp::build(OpBuilder &builder, OperationState &state, TypeRange types,
                     ArrayRef<arith::AtomicRMWKind> kinds, ArrayRef<int64_t> extents,
                     ElementsBuilder elements) {
  state.addTypes(types);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kinds =
      builder.getStrArrayAttr(llvm::map_to_vector(kinds, arith::stringifyAtomicRMWKind));
  properties.extents = builder.getDenseI64ArrayAttr(extents);
  addRegion(builder, state, cast<ShapedType>(types.front()).getRank() + extents.size(), {},
            elements);
}

SmallVector<arith::AtomicRMWKind> ReduceOp::getCombiners() {
  return llvm::map_to_vector(getKinds().getAsValueRange<StringAttr>(),
                             [](StringRef name) { return *arith::symbolizeAtomicRMWKind(name); });
}

ArrayRef<int64_t> ReduceOp::getShape() { return cast<ShapedType>(getType(0)).getShape(); }

LogicalResult ReduceOp::verify() {
  if (getKinds().empty() || getKinds().size() != getNumResults())
    return emitOpError("needs one kind for each result");
  for (StringRef name : getKinds().getAsValueRange<StringAttr>())
    if (!arith::symbolizeAtomicRMWKind(name))
      return emitOpError() << "has the unknown kind '" << name << "'";
  if (failed(verifyCompatibleShapes(getResultTypes())))
    return emitOpError("has results of different shapes");
  return verifyRegion(getBody(), {}, llvm::map_to_vector(getResultTypes(), [](Type type) {
                        return getElementTypeOrSelf(type);
                      }));
}

void ConvOp::build(OpBuilder &builder, OperationState &state, RankedTensorType type,
                   GeometryAttr geometry, AffineMap resultMap, ElementBuilder input,
                   ElementBuilder filter, ElementBuilder output) {
  state.addTypes(type);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.geometry = geometry;
  properties.result_map = AffineMapAttr::get(resultMap);
  size_t rank = geometry.getAxes().size();
  Type sumType = addElementRegion(builder, state, rank + 2, {}, input);
  addElementRegion(builder, state, rank + 3, {}, filter);
  addElementRegion(builder, state, rank + 2, sumType, output);
}

Type ConvOp::getSumType() { return getOutput().getArguments().back().getType(); }

LogicalResult ConvOp::verify() {
  if (getOutput().getNumArguments() == 0)
    return emitOpError("has an output region that does not take the sum");
  Type sum = getSumType();
  if (!sum.isF32() && !sum.isF64() && !sum.isSignlessInteger(32) && !sum.isSignlessInteger(64))
    return emitOpError() << "cannot sum in " << sum;
  bool isPlanned = getPlan().has_value();
  if (isPlanned != static_cast<bool>(getPacked()) || isPlanned != getFilter().empty())
    return emitOpError("needs either a filter region, or a plan and a packed filter");
  SmallVector<int64_t> extents = getGeometry().getOutputExtents();
  if (getResultMap().getNumInputs() != extents.size() ||
      getResultMap().getNumResults() != getType().getRank() ||
      ShapedType::getNumElements(extents) != getType().getNumElements())
    return emitOpError("has a result map that is no bijection onto its result");
  return success(succeeded(verifyRegion(getInput(), {}, sum)) &&
                 (isPlanned || succeeded(verifyRegion(getFilter(), {}, sum))) &&
                 succeeded(verifyRegion(getOutput(), sum, getType().getElementType())));
}

LogicalResult PackFilterOp::verify() {
  return verifyRegion(getFilter(), {}, getType().getElementType());
}

void UpdateOp::build(OpBuilder &builder, OperationState &state, ValueRange inits,
                     ArrayRef<int64_t> grid, UpdateBuilder update) {
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  state.getOrAddProperties<Properties>().grid = builder.getDenseI64ArrayAttr(grid);
  addRegion(builder, state, grid.size(), asMemRefs(inits.getTypes()),
            [&](OpBuilder &b, Location loc, ValueRange arguments) {
              update(b, loc, arguments.take_front(grid.size()), arguments.drop_front(grid.size()));
              return SmallVector<Value>();
            });
}

LogicalResult UpdateOp::verify() {
  if (!llvm::equal(getInits().getTypes(), getResultTypes()))
    return emitOpError("must have the types of its inits");
  return verifyRegion(getBody(), asMemRefs(getResultTypes()), {});
}

LogicalResult ViewOp::verify() {
  auto bytes = [](ShapedType type) {
    return type.getNumElements() * getStorageBytes(type.getElementType());
  };
  if (bytes(getSource().getType()) != bytes(getType()))
    return emitOpError("changes the size in bytes");
  return success();
}

} // namespace faltung::kernel
