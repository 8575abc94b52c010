#include "conv/ApplyRewrites.h"

#include "conv/Flops.h"

#include "mlir/IR/TypeUtilities.h"

#include <deque>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {
namespace {

/// A window of millions of taps would otherwise exhaust the memory, one small op at a time.
constexpr int64_t maxOpsPerConvolution = 1'000'000;

struct ProductCollector : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    ++opCount;
    if (isa<ConvolutionOp, DotGeneralOp>(op))
      products.push_back(op);
  }

  SmallVector<Operation *> products;
  int64_t opCount = 0;
};

std::string describe(ConvolutionOp op) {
  return "convolution " + stablehlo::describe(op.getLhs().getType()) + " * " +
         stablehlo::describe(op.getRhs().getType());
}

LogicalResult checkRewritable(ConvolutionOp op, const Rewrite &rewrite) {
  auto refuse = [&](StringRef reason) {
    return emitError(op.getLoc()) << describe(op) << " needs the rewrite " << rewrite.flag
                                  << ", but " << reason;
  };
  if (!hasStaticShapes(op))
    return refuse("its shapes are dynamic; give the shapes of the arguments, as with --shape");
  for (Type type : {op.getLhs().getType(), op.getRhs().getType(), op.getResult().getType()})
    if (!isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(type)))
      return refuse("quantised types are not supported; dequantise the model first");
  return success();
}

/// No rewrite makes more than a few ops for each tap, phase or group.
bool isTooIntricate(const Layer &layer) {
  return std::max(layer.featureGroups, layer.batchGroups) > maxOpsPerConvolution ||
         llvm::any_of(llvm::seq(layer.spatialRank()), [&](int64_t axis) {
           const WindowAxis &sliding = layer.window[axis];
           int64_t phases = std::max(sliding.inputDilation, sliding.windowDilation);
           return std::max(layer.windowSize(axis), std::min(phases, layer.outputSize(axis))) >
                  maxOpsPerConvolution;
         });
}

Rewrite firstStepTowards(const Rewrite &rewrite, const Layer &layer) {
  if (layer.isEmpty())
    return foldEmpty();
  Features inTheWay = featuresOf(layer) & rewrite.obstacles;
  return any(inTheWay) ? firstStepTowards(removeFirstOf(inTheWay), layer) : rewrite;
}

Value applyTo(TensorBuilder &b, const Rewrite &rewrite, const Layer &layer) {
  Layouts layouts =
      rewrite.needsChannelsLast ? Layouts::channelsLast(layer.spatialRank()) : Layouts();
  return emitInLayouts(b, layer, layouts,
                       [&](const Layer &moved) { return rewrite.apply(b, moved); });
}

/// Shardings describe the axes of one op, so they cannot pass to others.
void inheritAttributes(Operation *from, Operation *to) {
  for (NamedAttribute attribute : from->getDiscardableAttrs())
    if (!attribute.getName().getValue().contains("sharding"))
      to->setDiscardableAttr(attribute.getName(), attribute.getValue());
}

LogicalResult rewriteFully(ConvolutionOp root, RewritePolicy policy, Records &records) {
  std::string subject = describe(root);
  Location loc = root.getLoc();
  size_t firstRecord = records.size();
  auto recordFor = [&](llvm::StringLiteral flag) -> RewriteRecord & {
    for (RewriteRecord &record : llvm::drop_begin(records, firstRecord))
      if (record.flag == flag)
        return record;
    return records.emplace_back(RewriteRecord{loc, subject, flag});
  };

  ProductCollector created;
  for (std::deque<ConvolutionOp> pending{root}; !pending.empty(); pending.pop_front()) {
    ConvolutionOp op = pending.front();
    Layer layer = Layer::of(op);
    std::optional<Rewrite> wanted = policy(layer);
    if (!wanted)
      continue;
    if (failed(checkRewritable(op, *wanted)))
      return failure();
    if (created.opCount > maxOpsPerConvolution || isTooIntricate(layer))
      return emitError(loc) << subject << " would become more than " << maxOpsPerConvolution
                            << " ops; its window, dilation or group count is too large";

    Rewrite rewrite = firstStepTowards(*wanted, layer);
    OpBuilder builder(op, &created);
    TensorBuilder b(builder, loc);
    op.getResult().replaceAllUsesWith(applyTo(b, rewrite, layer));

    RewriteRecord &record = recordFor(rewrite.flag);
    ++record.count;
    record.flopsBefore += flopsOf(op);
    for (Operation *product : std::exchange(created.products, {})) {
      record.flopsAfter += flopsOf(product);
      inheritAttributes(op, product);
      if (auto convolution = dyn_cast<ConvolutionOp>(product))
        pending.push_back(convolution);
    }
    op.erase();
  }
  return success();
}

} // namespace

FailureOr<Records> applyRewrites(ModuleOp module, RewritePolicy policy) {
  return rewriteEach<ConvolutionOp>(module, [&](ConvolutionOp op, Records &records) {
    return rewriteFully(op, policy, records);
  });
}

} // namespace faltung::conv
