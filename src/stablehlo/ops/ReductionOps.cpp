#include "stablehlo/ops/ReductionOps.h"

#include "stablehlo/ops/ElementwiseRules.h"
#include "stablehlo/ops/RegionRules.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

constexpr WindowNames reduceWindowNames{{"window_strides", "C6", "C7"},
                                        {"padding", "C12"},
                                        {"base_dilations", "C8", "C9"},
                                        {"window_dilations", "C10", "C11"}};
constexpr WindowNames selectAndScatterNames{{"window_strides", "C6", "C7"}, {"padding", "C8"}};

template <typename Op>
WindowAttributes reduceWindowAttributes(Op op) {
  return {op.getWindowStridesAttr(), op.getPaddingAttr(), op.getBaseDilationsAttr(),
          op.getWindowDilationsAttr(), /*reversal=*/nullptr};
}

template <typename Op>
WindowAttributes selectAndScatterAttributes(Op op) {
  return {.strides = op.getWindowStridesAttr(), .padding = op.getPaddingAttr()};
}

template <typename Op>
Shape selectAndScatterSizes(Op op) {
  if (DenseI64ArrayAttr sizes = op.getWindowDimensionsAttr())
    return Shape(sizes.asArrayRef());
  return Shape(tensorTypeOf(op.getOperand()).getRank(), 1);
}

FailureOr<Shape> inferPooledShape(const Constraints &check, ArrayRef<int64_t> input,
                                  ArrayRef<int64_t> sizes, const WindowAttributes &attributes,
                                  const WindowNames &names) {
  if (failed(check.length("C4", "window_dimensions", sizes.size(), input.size())) ||
      failed(checkWindowLengths(check, attributes, sizes.size(), names)))
    return failure();
  if (llvm::any_of(sizes, [](int64_t size) { return size <= 0; }))
    return check.fail("C5") << "window_dimensions " << sizes << " must be positive";
  return inferWindowedSizes(check, attributes.withSizes(sizes), input, names);
}

/// Checks operands that are inputs followed by their initial values, and gives the inputs' shape.
FailureOr<Shape> checkReducedOperands(const Constraints &check, StringRef countConstraint,
                                      StringRef shapeConstraint, StringRef elementConstraint) {
  size_t count = check.operands.size() / 2;
  if (count == 0 || check.operands.size() % 2 != 0)
    return check.fail(countConstraint)
           << "there must be at least one input, and an initial value for each";
  ValueRange inputs = check.operands.take_front(count);
  for (auto [input, init] : llvm::zip_equal(inputs, check.operands.drop_front(count)))
    if (failed(check.scalar("I2", "an initial value", init)) ||
        failed(check.sameElements(elementConstraint, input.getType(), init.getType())))
      return failure();
  return commonShape(check, shapeConstraint, inputs);
}

Type scalarPredicate(const Constraints &check) {
  return RankedTensorType::get({}, IntegerType::get(check.context, 1));
}

} // namespace

Inferred ReduceOp::inferTypes(const Constraints &check, Adaptor op) {
  FailureOr<Shape> input = checkReducedOperands(check, "C3", "C1", "C2");
  if (failed(input) ||
      failed(check.axes("C4, C5", "dimensions", op.getDimensions(), input->size())))
    return failure();
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(*input))
    if (!llvm::is_contained(op.getDimensions(), static_cast<int64_t>(axis)))
      shape.push_back(size);
  FailureOr<SmallVector<Type>> elements = checkReducer(check, "C6", op.getBody(), op.getInputs());
  return failed(elements) ? Inferred(failure()) : tensorsOf(shape, *elements);
}

Window ReduceWindowOp::getWindow() {
  return reduceWindowAttributes(*this).withSizes(getWindowDimensions());
}

Inferred ReduceWindowOp::inferTypes(const Constraints &check, Adaptor op) {
  FailureOr<Shape> shape = checkReducedOperands(check, "C1", "C2", "C3");
  if (succeeded(shape))
    shape = inferPooledShape(check, *shape, op.getWindowDimensions(), reduceWindowAttributes(op),
                             reduceWindowNames);
  if (failed(shape))
    return failure();
  FailureOr<SmallVector<Type>> elements = checkReducer(check, "C13", op.getBody(), op.getInputs());
  return failed(elements) ? Inferred(failure()) : tensorsOf(*shape, *elements);
}

Window SelectAndScatterOp::getWindow() {
  return selectAndScatterAttributes(*this).withSizes(selectAndScatterSizes(*this));
}

Inferred SelectAndScatterOp::inferTypes(const Constraints &check, Adaptor op) {
  RankedTensorType type = tensorTypeOf(op.getOperand()), source = tensorTypeOf(op.getSource());
  Type scalar = scalarTypeOf(op.getOperand());
  if (failed(check.sameElements("C1", type, source)) ||
      failed(check.scalar("I3", "init_value", op.getInitValue())) ||
      failed(check.sameElements("C3", type, op.getInitValue().getType())) ||
      failed(checkSignature(check, "C9", "select", op.getSelect(), {scalar, scalar},
                            scalarPredicate(check))))
    return failure();
  FailureOr<Shape> windows =
      inferPooledShape(check, type.getShape(), selectAndScatterSizes(op),
                       selectAndScatterAttributes(op), selectAndScatterNames);
  if (failed(windows))
    return failure();
  if (!areCompatible(*windows, source.getShape()))
    return check.fail("C2") << "the source is " << source << ", but there are " << *windows
                            << " windows";
  FailureOr<SmallVector<Type>> elements =
      checkReducer(check, "C10", op.getScatter(), op.getOperand());
  return failed(elements) ? Inferred(failure()) : tensorsOf(type.getShape(), *elements);
}

Inferred SortOp::inferTypes(const Constraints &check, Adaptor op) {
  if (op.getInputs().empty())
    return check.fail("C1") << "there must be at least one input";
  FailureOr<Shape> shape = commonShape(check, "C3", op.getInputs());
  if (failed(shape))
    return failure();
  int64_t axis = op.getDimension(), rank = shape->size();
  if (axis < -rank || axis >= rank)
    return check.fail("C4") << "dimension is " << axis << ", but the rank is " << rank;
  SmallVector<Type> arguments;
  for (Value input : op.getInputs())
    arguments.append(2, scalarTypeOf(input));
  if (failed(checkSignature(check, "C5", "the comparator", op.getComparator(), arguments,
                            scalarPredicate(check))))
    return failure();
  return SmallVector<Type>(op.getInputs().getTypes());
}

Inferred MapOp::inferTypes(const Constraints &check, Adaptor op) {
  if (op.getInputs().empty())
    return check.fail("C2") << "there must be at least one input";
  FailureOr<Shape> shape = commonShape(check, "C1", op.getInputs());
  if (failed(shape))
    return failure();
  if (!llvm::equal(op.getDimensions(), llvm::seq<int64_t>(shape->size())))
    return check.fail("C3") << "dimensions " << op.getDimensions() << " must list all "
                            << shape->size() << " dimensions in order";
  Type element = tensorTypeOf(op.getInputs().front()).getElementType();
  if (!op.getComputation().empty()) {
    FailureOr<TypeRange> returned = returnedTypes(check, "the computation", op.getComputation());
    if (failed(returned))
      return failure();
    if (!returned->empty() && isTensorOf(returned->front(), ElementKind::Any))
      element = getElementTypeOrSelf(returned->front());
  }
  if (failed(checkSignature(check, "C4", "the computation", op.getComputation(),
                            llvm::map_to_vector(op.getInputs(), scalarTypeOf),
                            RankedTensorType::get({}, element))))
    return failure();
  return RankedTensorType::get(*shape, element);
}

void StablehloDialect::addReductionOps() {
  addOperations<
#define GET_OP_LIST
#include "stablehlo/ops/ReductionOps.cpp.inc"
      >();
}

} // namespace faltung::stablehlo

#define GET_OP_CLASSES
#include "stablehlo/ops/ReductionOps.cpp.inc"
