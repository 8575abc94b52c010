#include "targets/ttnn/conversion/ConvertStablehloToTtnn.h"

#include "graph/Simplify.h"
#include "targets/ttnn/conversion/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Lowerings allLowerings() {
  Lowerings lowerings;
  for (auto *add : {addConstantLowerings, addElementwiseLowerings, addMovementLowerings,
                    addReductionLowerings, addPoolingLowerings, addMatrixProductLowerings,
                    addConvolutionLowerings, addGatherLowerings})
    add(lowerings);
  return lowerings;
}

Refusal checkTypes(TypeRange types) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape())
      return "TTNN needs tensors of fixed shape, not " + stablehlo::describe(type);
    if (!storedType(tensor.getElementType()))
      return "TTNN has no arithmetic on " + stablehlo::describe(tensor.getElementType());
  }
  return {};
}

Refusal check(Operation *op, const Lowerings &lowerings) {
  const Lowering *lowering = lowerings.find(op);
  if (!lowering)
    return "the target has nothing that computes it";
  for (TypeRange types : {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    if (Refusal refusal = checkTypes(types); !refusal.empty())
      return refusal;
  return lowering->check(op);
}

LogicalResult checkSupport(ModuleOp module, const Lowerings &lowerings) {
  // Rewrites make several ops of one, which should be named once.
  DenseSet<std::pair<Location, StringAttr>> reported;
  auto report = [&](Location loc, const Twine &subject, const Refusal &refusal) {
    if (refusal.empty())
      return;
    std::string message = (subject + " cannot be lowered to TTNN: " + refusal).str();
    if (reported.insert({loc, StringAttr::get(loc.getContext(), message)}).second)
      emitError(loc, message);
  };
  for (auto function : module.getOps<func::FuncOp>()) {
    report(function.getLoc(), "an argument of @" + function.getName(),
           checkTypes(function.getArgumentTypes()));
    if (!function.getBody().hasOneBlock()) {
      report(function.getLoc(), "@" + function.getName(), "its body must be one block");
      continue;
    }
    for (Operation &op : function.front().without_terminator())
      report(op.getLoc(), op.getName().getStringRef(), check(&op, lowerings));
  }
  return success(reported.empty());
}

struct ApplyLowering : ConversionPattern {
  ApplyLowering(const TypeConverter &types, MLIRContext *context, const Lowerings &lowerings,
                Converter::CompactForms &compactForms)
      : ConversionPattern(types, MatchAnyOpTypeTag(), /*benefit=*/1, context), lowerings(lowerings),
        compactForms(compactForms) {}

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value>,
                                ConversionPatternRewriter &rewriter) const override {
    const Lowering *lowering = lowerings.find(op);
    if (!lowering)
      return failure();
    Converter c(rewriter, op->getLoc(), compactForms);
    Value result = op->getResult(0);
    if (productOf(shapeOf(result)) == 0) {
      rewriter.replaceOp(op, c.full(shapeOf(result), 0, storedTypeOf(result)));
      return success();
    }
    // The whole tensor is made too, and erased later if every user takes the compact one.
    Value compact = compactForms[result] = lowering->emit(c, op);
    rewriter.replaceOp(op, c.broadcast(compact, shapeOf(result)));
    return success();
  }

  const Lowerings &lowerings;
  Converter::CompactForms &compactForms;
};

struct ConvertReturn : OpConversionPattern<func::ReturnOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(func::ReturnOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.modifyOpInPlace(op, [&] { op->setOperands(adaptor.getOperands()); });
    return success();
  }
};

void recordModelTypes(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (Type element = getElementTypeOrSelf(type); storedType(element) != element)
      function.setArgAttr(index, modelTypeAttributeName, TypeAttr::get(element));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (Type element = getElementTypeOrSelf(type); storedType(element) != element)
      function.setResultAttr(index, modelTypeAttributeName, TypeAttr::get(element));
}

} // namespace

LogicalResult convertStablehloToTtnn(ModuleOp module) {
  Lowerings lowerings = allLowerings();
  if (failed(checkSupport(module, lowerings)))
    return failure();
  llvm::for_each(module.getOps<func::FuncOp>(), recordModelTypes);

  MLIRContext *context = module.getContext();
  TypeConverter types;
  types.addConversion([](RankedTensorType type) -> Type {
    return RankedTensorType::get(type.getShape(), storedType(type.getElementType()));
  });
  ConversionTarget target(*context);
  target.addLegalDialect<TtnnDialect>();
  target.addDynamicallyLegalOp<func::FuncOp>(
      [&](func::FuncOp op) { return types.isSignatureLegal(op.getFunctionType()); });
  target.addDynamicallyLegalOp<func::ReturnOp>([&](Operation *op) { return types.isLegal(op); });

  Converter::CompactForms compactForms;
  RewritePatternSet patterns(context);
  patterns.add<ApplyLowering>(types, context, lowerings, compactForms);
  patterns.add<ConvertReturn>(types, context);
  populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns, types);
  SmallVector<Operation *> functions(module.getOps<func::FuncOp>());
  // Lowerings look at the model's ops, which folding would change under them.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(functions, target, std::move(patterns), config)))
    return emitError(module.getLoc(),
                     "the conversion to TTNN failed; this is a bug of the compiler");
  return graph::simplify(module);
}

} // namespace faltung::ttnn
