#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "targets/ttnn/preparation/Preparation.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

/// An operand that holds one entry for each column of a product, and the axis along which it does.
struct ColumnSource {
  OpOperand *operand;
  int64_t axis;
};

/// The weight of the product that computes `y`, and its bias if it has one. Empty if `y` is no such
/// product, or if something else sees its columns.
SmallVector<ColumnSource> findColumnSources(Value y) {
  SmallVector<ColumnSource> sources;
  if (auto rounding = y.getDefiningOp<ConvertOp>(); rounding && y.hasOneUse())
    y = rounding.getOperand();
  if (auto add = y.getDefiningOp<AddOp>(); add && y.hasOneUse()) {
    unsigned side = add.getRhs().getDefiningOp<BroadcastInDimOp>() ? 1 : 0;
    auto broadcast = add->getOperand(side).getDefiningOp<BroadcastInDimOp>();
    if (!broadcast)
      return {};
    ArrayRef<int64_t> places = broadcast.getBroadcastDimensions();
    int64_t axis = llvm::find(places, std::ssize(shapeOf(y)) - 1) - places.begin();
    if (!broadcast->hasOneUse() || !hasStaticShapes(broadcast) || axis == std::ssize(places) ||
        shapeOf(broadcast.getOperand())[axis] != shapeOf(y).back())
      return {};
    sources.push_back({&broadcast->getOpOperand(0), axis});
    y = add->getOperand(1 - side);
  }
  auto dot = y.getDefiningOp<DotGeneralOp>();
  if (!dot || !y.hasOneUse() || !hasStaticShapes(dot) || shapeOf(dot.getRhs()).size() != 2)
    return {};
  auto axes = dot.getDotDimensionNumbers();
  if (!axes.getRhsBatchingDimensions().empty() || axes.getRhsContractingDimensions().size() != 1)
    return {};
  sources.push_back({&dot->getOpOperand(1), 1 - axes.getRhsContractingDimensions().front()});
  return sources;
}

void reorder(ReshapeOp reshape, TransposeOp transpose) {
  SmallVector<ColumnSource> sources = findColumnSources(reshape.getOperand());
  if (sources.empty())
    return;
  ArrayRef<int64_t> split = shapeOf(reshape);
  int64_t columns = shapeOf(reshape.getOperand()).back(), first = std::ssize(split);
  while (first > 0 && productOf(split.drop_front(first)) < columns)
    --first;
  // Moves the axes of the columns into the order in which the transpose takes them.
  Shape order = axesBetween(0, first);
  llvm::copy_if(transpose.getPermutation(), std::back_inserter(order),
                [&](int64_t axis) { return axis >= first; });
  if (productOf(split.drop_front(first)) != columns || isIdentityPermutation(order))
    return;

  for (auto [operand, axis] : sources) {
    OpBuilder builder(operand->getOwner());
    TensorBuilder b(builder, operand->getOwner()->getLoc());
    Tensor x = b.reshapeAxes(operand->get(), axis, 1, split.drop_front(first));
    Shape own = axesBetween(0, x.rank());
    for (auto [i, moved] : llvm::enumerate(ArrayRef(order).drop_front(first)))
      own[axis + i] = axis + moved - first;
    operand->set(b.reshape(b.transpose(x, own), shapeOf(operand->get())));
  }
  OpBuilder builder(transpose);
  TensorBuilder b(builder, transpose.getLoc());
  auto placeOf = invertPermutationVector(order);
  auto rest =
      llvm::map_to_vector(transpose.getPermutation(), [&](int64_t axis) { return placeOf[axis]; });
  transpose.getResult().replaceAllUsesWith(
      b.transpose(b.reshape(reshape.getOperand(), applyPermutation(split, order)), rest));
  transpose.erase();
  reshape.erase();
}

} // namespace

LogicalResult reorderColumns(ModuleOp module) {
  module.walk([](TransposeOp transpose) {
    auto reshape = transpose.getOperand().getDefiningOp<ReshapeOp>();
    if (reshape && reshape->hasOneUse() && hasStaticShapes(reshape) && hasStaticShapes(transpose))
      reorder(reshape, transpose);
  });
  return success();
}

} // namespace faltung::ttnn
