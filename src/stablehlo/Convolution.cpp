#include "stablehlo/Convolution.h"

#include "stablehlo/TensorBuilder.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

constexpr WindowNames windowNames{{"window_strides", "C2", "C3"},
                                  {"padding", "C4"},
                                  {"lhs_dilation", "C5", "C6"},
                                  {"rhs_dilation", "C7", "C8"},
                                  {"window_reversal", "C9"}};

SmallVector<int64_t, 4> axesFrom(int64_t first, int64_t count) {
  return llvm::to_vector<4>(llvm::seq(first, first + count));
}

Shape sizesAt(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<6>(axes, [&](int64_t axis) { return shape[axis]; });
}

LogicalResult checkLayout(const Constraints &check, StringRef constraints, StringRef name,
                          Shape axes, ArrayRef<int64_t> spatial, int64_t rank) {
  llvm::append_range(axes, spatial);
  return success(succeeded(check.length(constraints, name, axes.size(), rank, "the input")) &&
                 succeeded(check.axes(constraints, name, axes, rank)));
}

LogicalResult checkDivisible(const Constraints &check, StringRef constraint, StringRef what,
                             int64_t size, StringRef groupName, int64_t groups) {
  if (ShapedType::isDynamic(size) || size % groups == 0)
    return success();
  return check.fail(constraint) << what << " is " << size << ", which is no multiple of "
                                << groupName << " " << groups;
}

LogicalResult checkGroups(const Constraints &check, const Convolution &conv,
                          ArrayRef<int64_t> inputShape, ArrayRef<int64_t> filterShape) {
  constexpr StringLiteral byFeature = "feature_group_count", byBatch = "batch_group_count";
  if (conv.featureGroups <= 0)
    return check.fail("C21") << byFeature << " must be positive, but is " << conv.featureGroups;
  if (conv.batchGroups <= 0)
    return check.fail("C22") << byBatch << " must be positive, but is " << conv.batchGroups;
  if (conv.featureGroups > 1 && conv.batchGroups > 1)
    return check.fail("C23") << byFeature << " is " << conv.featureGroups << " and " << byBatch
                             << " is " << conv.batchGroups << ", but one of them must be 1";
  int64_t features = inputShape[conv.input.feature];
  int64_t filterInputs = filterShape[conv.filter.inputFeature];
  int64_t filterOutputs = filterShape[conv.filter.outputFeature];
  constexpr StringLiteral outputs = "the filter's output feature count";
  if (failed(checkDivisible(check, "C10", "the batch size", inputShape[conv.input.batch], byBatch,
                            conv.batchGroups)) ||
      failed(checkDivisible(check, "C11", "the input's feature count", features, byFeature,
                            conv.featureGroups)) ||
      failed(checkDivisible(check, "C15", outputs, filterOutputs, byBatch, conv.batchGroups)) ||
      failed(checkDivisible(check, "C16", outputs, filterOutputs, byFeature, conv.featureGroups)))
    return failure();
  if (ShapedType::isStatic(features) && !areCompatible(features / conv.featureGroups, filterInputs))
    return check.fail("C14") << "the filter takes " << filterInputs
                             << " features, but the input has " << features / conv.featureGroups
                             << (conv.featureGroups > 1 ? " in each group" : "");
  return success();
}

/// Reads convolution and dynamic_conv, or their adaptors.
template <typename Op>
FailureOr<Convolution> readConvolution(const Constraints &check, Op op,
                                       DenseIntElementsAttr padding) {
  Convolution conv = Convolution::withLayouts(op.getDimensionNumbers());
  WindowAttributes attributes{op.getWindowStridesAttr(), padding, op.getLhsDilationAttr(),
                              op.getRhsDilationAttr(), op.getWindowReversalAttr()};
  if (failed(checkWindowLengths(check, attributes, conv.window.size(), windowNames)))
    return failure();
  conv.window = attributes.withSizes(Shape(conv.window.size(), 1));
  conv.featureGroups = op.getFeatureGroupCountAttr().getInt();
  conv.batchGroups = op.getBatchGroupCountAttr().getInt();
  conv.precision = op.getPrecisionConfigAttr();
  return conv;
}

FailureOr<Shape> inferForOperands(const Constraints &check, const Convolution &conv) {
  RankedTensorType input = tensorTypeOf(check.operands[0]);
  RankedTensorType filter = tensorTypeOf(check.operands[1]);
  if (!isTensorOf(filter, ElementKind::Quantized) &&
      failed(check.sameElements("C27", input, filter)))
    return failure();
  return conv.inferShape(check, input.getShape(), filter.getShape());
}

} // namespace

ActivationLayout ActivationLayout::channelsFirst(int64_t spatialRank) {
  return {0, 1, axesFrom(2, spatialRank)};
}

ActivationLayout ActivationLayout::channelsLast(int64_t spatialRank) {
  return {0, spatialRank + 1, axesFrom(1, spatialRank)};
}

FilterLayout FilterLayout::channelsFirst(int64_t spatialRank) {
  return {1, 0, axesFrom(2, spatialRank)};
}

FilterLayout FilterLayout::channelsLast(int64_t spatialRank) {
  return {spatialRank, spatialRank + 1, axesFrom(0, spatialRank)};
}

Convolution Convolution::of(ConvolutionOp op) {
  Convolution conv = *readConvolution({}, op, op.getPaddingAttr());
  for (auto [axis, filterAxis] : llvm::zip_equal(conv.window, conv.filter.spatial))
    axis.size = op.getRhs().getType().getDimSize(filterAxis);
  return conv;
}

Convolution Convolution::withLayouts(ConvDimensionNumbersAttr dims) {
  return {.input = {dims.getInputBatchDimension(), dims.getInputFeatureDimension(),
                    llvm::to_vector<4>(dims.getInputSpatialDimensions())},
          .filter = {dims.getKernelInputFeatureDimension(), dims.getKernelOutputFeatureDimension(),
                     llvm::to_vector<4>(dims.getKernelSpatialDimensions())},
          .output = {dims.getOutputBatchDimension(), dims.getOutputFeatureDimension(),
                     llvm::to_vector<4>(dims.getOutputSpatialDimensions())},
          .window = Window(dims.getInputSpatialDimensions().size())};
}

ConvDimensionNumbersAttr Convolution::dimensionNumbers(MLIRContext *context) const {
  return ConvDimensionNumbersAttr::get(context, input.batch, input.feature, input.spatial,
                                       filter.inputFeature, filter.outputFeature, filter.spatial,
                                       output.batch, output.feature, output.spatial);
}

FailureOr<Shape> Convolution::inferShape(const Constraints &check, ArrayRef<int64_t> inputShape,
                                         ArrayRef<int64_t> filterShape) const {
  int64_t rank = inputShape.size();
  if (inputShape.size() != filterShape.size())
    return check.fail("C1") << "the input has rank " << rank << ", but the filter has rank "
                            << filterShape.size();
  if (failed(checkLayout(check, "C12, C13", "the input layout", {input.batch, input.feature},
                         input.spatial, rank)) ||
      failed(checkLayout(check, "C17, C18", "the filter layout",
                         {filter.inputFeature, filter.outputFeature}, filter.spatial, rank)) ||
      failed(checkLayout(check, "C19, C20", "the output layout", {output.batch, output.feature},
                         output.spatial, rank)) ||
      failed(check.length("C2", "the window", window.size(), rank - 2, "the input's space")) ||
      failed(checkGroups(check, *this, inputShape, filterShape)))
    return failure();
  if (precision && !precision.empty() && precision.size() != 2)
    return check.fail("C24") << "precision_config must have 2 entries, but has "
                             << precision.size();

  Window sized = window;
  for (auto [axis, filterAxis] : llvm::zip_equal(sized, filter.spatial))
    axis.size = filterShape[filterAxis];
  FailureOr<Shape> sizes =
      inferWindowedSizes(check, sized, sizesAt(inputShape, input.spatial), windowNames);
  if (failed(sizes))
    return failure();
  Shape shape(rank);
  int64_t batch = inputShape[input.batch];
  shape[output.batch] = ShapedType::isDynamic(batch) ? batch : batch / batchGroups;
  shape[output.feature] = filterShape[filter.outputFeature];
  for (auto [axis, size] : llvm::zip_equal(output.spatial, *sizes))
    shape[axis] = size;
  return shape;
}

Value Convolution::create(TensorBuilder &b, Value inputValue, Value filterValue,
                          Type elementType) const {
  MLIRContext *context = b.builder.getContext();
  return b.convolution(inputValue, filterValue, dimensionNumbers(context),
                       WindowAttributes::of(context, window), featureGroups, batchGroups,
                       elementType, precision);
}

Inferred ConvolutionOp::inferTypes(const Constraints &check, Adaptor op) {
  FailureOr<Convolution> conv = readConvolution(check, op, op.getPaddingAttr());
  FailureOr<Shape> shape = failed(conv) ? FailureOr<Shape>() : inferForOperands(check, *conv);
  if (failed(shape))
    return failure();
  return tensorTypeOf(op.getLhs()).clone(*shape);
}

Inferred DynamicConvOp::inferTypes(const Constraints &check, Adaptor op) {
  FailureOr<Convolution> conv = readConvolution(check, op, nullptr);
  FailureOr<Shape> shape = failed(conv) ? FailureOr<Shape>() : inferForOperands(check, *conv);
  if (failed(shape))
    return failure();
  Shape pairs{conv->spatialRank(), 2};
  if (tensorTypeOf(op.getPadding()).getShape() != ArrayRef(pairs))
    return check.fail("C4") << "padding must have the shape " << pairs << ", but is "
                            << op.getPadding().getType();
  for (int64_t axis : conv->output.spatial)
    (*shape)[axis] = ShapedType::kDynamic;
  return tensorTypeOf(op.getLhs()).clone(*shape);
}

} // namespace faltung::stablehlo
