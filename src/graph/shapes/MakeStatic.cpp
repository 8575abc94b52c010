#include "graph/shapes/MakeStatic.h"

#include "graph/shapes/EvaluateSizes.h"
#include "stablehlo/Limits.h"
#include "stablehlo/Ops.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/building/CreateOp.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

constexpr StringLiteral dynamicReduceWindow = "stablehlo.dynamic_reduce_window";
constexpr StringLiteral dynamicTopK = "stablehlo.dynamic_top_k";

/// Describes the static op that replaces a dynamic one, and remembers whether all its sizes were
/// known.
class Twin {
public:
  Twin(Operation *op, StringRef name, ValueRange operands)
      : op(op), builder(op), state(op->getLoc(), name) {
    state.addOperands(operands);
  }

  Shape known(Value sizes) {
    std::optional<Shape> values = knownIntegers(sizes);
    areSizesKnown &= values.has_value();
    return values.value_or(Shape());
  }

  Twin &list(StringRef name, ArrayRef<int64_t> values) {
    state.addAttribute(name, builder.getDenseI64ArrayAttr(values));
    return *this;
  }

  Twin &list(StringRef name, Value sizes) { return list(name, known(sizes)); }

  Twin &number(StringRef name, int64_t value) {
    state.addAttribute(name, builder.getI64IntegerAttr(value));
    return *this;
  }

  Twin &padding(Value pairs) {
    Shape amounts = known(pairs);
    if (areSizesKnown)
      state.addAttribute("padding",
                         DenseIntElementsAttr::get(tensorTypeOf(pairs).clone(builder.getI64Type()),
                                                   ArrayRef(amounts)));
    return *this;
  }

  /// Copies the attributes that both ops have.
  Twin &sharedAttributes() {
    for (StringAttr name : state.name.getAttributeNames())
      if (Attribute value = op->getAttr(name))
        state.attributes.set(name, value);
    return *this;
  }

  /// For ops that are told their result's shape. A declared shape makes the operand needless.
  Twin &shape(Value sizes) {
    RankedTensorType declared = tensorTypeOf(op->getResult(0));
    Shape shape = declared.hasStaticShape() && !knownIntegers(sizes) ? Shape(declared.getShape())
                                                                     : known(sizes);
    if (llvm::any_of(shape, [](int64_t size) { return size < 0; }) || !objectionTo(shape).empty())
      invalidShape = shape;
    else
      state.addTypes(RankedTensorType::get(shape, declared.getElementType()));
    return *this;
  }

  LogicalResult replace() {
    Constraints check(op);
    if (!areSizesKnown)
      return check.fail() << "its sizes do not follow from the arguments' shapes";
    if (invalidShape)
      return check.fail() << "the model computes the invalid shape " << *invalidShape;
    OwningOpRef<Operation *> created = createOp(state);
    if (!created)
      return failure();
    Operation *twin = builder.insert(created.release());
    if (twin->getNumResults() != op->getNumResults())
      return check.fail() << "it must have " << twin->getNumResults() << " results";
    for (auto [result, declared] : llvm::zip_equal(twin->getResults(), op->getResultTypes())) {
      if (isa<ConvolutionOp>(twin))
        result.setType(tensorTypeOf(result).clone(getElementTypeOrSelf(declared)));
      if (failed(checkRefinement(op, declared, result.getType())))
        return failure();
    }
    op->replaceAllUsesWith(twin);
    op->erase();
    return success();
  }

  Operation *op;
  OpBuilder builder;
  OperationState state;

private:
  bool areSizesKnown = true;
  std::optional<Shape> invalidShape;
};

template <typename Op>
Twin twin(Operation *op, ValueRange operands) {
  return {op, Op::getOperationName(), operands};
}

/// The sizes of a slice whose start is not known: those declared, or what its limit adds to its
/// start.
std::optional<Shape> sliceSizes(RealDynamicSliceOp op) {
  if (op.getType().hasStaticShape())
    return Shape(op.getType().getShape());
  auto sum = op.getLimitIndices().getDefiningOp<AddOp>();
  if (!sum || !llvm::is_contained(sum.getOperands(), op.getStartIndices()))
    return std::nullopt;
  return knownIntegers(sum.getLhs() == op.getStartIndices() ? sum.getRhs() : sum.getLhs());
}

LogicalResult replaceSlice(RealDynamicSliceOp op) {
  std::optional<Shape> sizes = sliceSizes(op);
  Value starts = op.getStartIndices();
  if (knownIntegers(starts) || !sizes || knownIntegers(op.getStrides()) != Shape(sizes->size(), 1))
    return twin<SliceOp>(op, op.getOperand())
        .list("start_indices", starts)
        .list("limit_indices", op.getLimitIndices())
        .list("strides", op.getStrides())
        .replace();
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  SmallVector<Value> operands = {op.getOperand()};
  for (int64_t axis : llvm::seq(std::ssize(*sizes)))
    operands.push_back(b.reshape(b.sliceAxis(starts, 0, axis, 1), {}));
  return twin<DynamicSliceOp>(op, operands).list("slice_sizes", *sizes).replace();
}

LogicalResult replaceResize(SetDimensionSizeOp op) {
  Twin slice = twin<SliceOp>(op, op.getOperand());
  Shape limits(op.getOperand().getType().getShape());
  for (int64_t size : slice.known(op.getSize()))
    limits[op.getDimension()] = size;
  return slice.list("start_indices", Shape(limits.size(), 0))
      .list("limit_indices", limits)
      .list("strides", Shape(limits.size(), 1))
      .replace();
}

LogicalResult replaceReduceWindow(CustomCallOp op, const SymbolTable &symbols) {
  constexpr size_t windowOperandCount = 5;
  func::FuncOp reducer = findReducer(op, symbols);
  if (!reducer || reducer.isExternal() || reducer->isAncestor(op) ||
      op.getNumOperands() <= windowOperandCount)
    return Constraints(op).fail() << dynamicReduceWindow << " needs inputs, a window and a reducer";
  ValueRange window = op.getOperands().take_back(windowOperandCount);
  Twin pooling = twin<ReduceWindowOp>(op, op.getOperands().drop_back(windowOperandCount));
  Region &body = *pooling.state.addRegion();
  IRMapping copies;
  reducer.getBody().cloneInto(&body, copies);
  Operation &exit = body.front().back();
  OpBuilder builder(&exit);
  ReturnOp::create(builder, exit.getLoc(), exit.getOperands());
  exit.erase();
  return pooling.list("window_dimensions", window[0])
      .list("window_strides", window[1])
      .list("base_dilations", window[2])
      .list("window_dilations", window[3])
      .padding(window[4])
      .replace();
}

LogicalResult replaceTopK(CustomCallOp op) {
  if (op.getNumOperands() != 2)
    return Constraints(op).fail() << dynamicTopK << " needs an operand and k";
  Twin topK = twin<chlo::TopKOp>(op, op.getOperand(0));
  Shape k = topK.known(op.getOperand(1));
  return topK.number("k", k.size() == 1 ? k.front() : -1).replace();
}

} // namespace

bool takesSizes(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return call.getCallTargetName() == dynamicReduceWindow ||
           call.getCallTargetName() == dynamicTopK;
  return isa<DynamicBroadcastInDimOp, DynamicConvOp, DynamicGatherOp, DynamicIotaOp, DynamicPadOp,
             DynamicReshapeOp, RealDynamicSliceOp, SetDimensionSizeOp>(op);
}

LogicalResult makeStatic(Operation *dynamic, const SymbolTable &symbols) {
  return TypeSwitch<Operation *, LogicalResult>(dynamic)
      .Case([](DynamicBroadcastInDimOp op) {
        return twin<BroadcastInDimOp>(op, op.getOperand())
            .sharedAttributes()
            .shape(op.getOutputDimensions())
            .replace();
      })
      .Case([](DynamicConvOp op) {
        return twin<ConvolutionOp>(op, {op.getLhs(), op.getRhs()})
            .sharedAttributes()
            .padding(op.getPadding())
            .replace();
      })
      .Case([](DynamicGatherOp op) {
        return twin<GatherOp>(op, {op.getOperand(), op.getStartIndices()})
            .sharedAttributes()
            .list("slice_sizes", op.getSliceSizes())
            .replace();
      })
      .Case([](DynamicIotaOp op) {
        return twin<IotaOp>(op, {}).sharedAttributes().shape(op.getOutputShape()).replace();
      })
      .Case([](DynamicPadOp op) {
        return twin<PadOp>(op, {op.getOperand(), op.getPaddingValue()})
            .list("edge_padding_low", op.getEdgePaddingLow())
            .list("edge_padding_high", op.getEdgePaddingHigh())
            .list("interior_padding", op.getInteriorPadding())
            .replace();
      })
      .Case([](DynamicReshapeOp op) {
        return twin<ReshapeOp>(op, op.getOperand()).shape(op.getOutputShape()).replace();
      })
      .Case<RealDynamicSliceOp>(replaceSlice)
      .Case<SetDimensionSizeOp>(replaceResize)
      .Case([&](CustomCallOp op) {
        return op.getCallTargetName() == dynamicTopK ? replaceTopK(op)
                                                     : replaceReduceWindow(op, symbols);
      })
      .Default(failure());
}

func::FuncOp findReducer(CustomCallOp call, const SymbolTable &symbols) {
  ArrayAttr called = call.getCalledComputationsAttr();
  if (call.getCallTargetName() != dynamicReduceWindow || !called || called.size() != 1)
    return nullptr;
  return symbols.lookup<func::FuncOp>(cast<FlatSymbolRefAttr>(called[0]).getAttr());
}

LogicalResult checkRefinement(Operation *op, Type declared, Type refined) {
  Constraints check(op);
  if (!areCompatible(declared, refined))
    return check.fail() << "the result is declared as " << declared << ", but these shapes give "
                        << refined;
  auto tensor = dyn_cast<RankedTensorType>(refined);
  if (std::string objection = tensor ? objectionTo(tensor.getShape()) : ""; !objection.empty())
    return check.fail() << objection;
  return success();
}

} // namespace faltung::graph
