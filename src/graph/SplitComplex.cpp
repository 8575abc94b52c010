// Each op is rewritten alone: it reads the parts of its operands, and its result is put together
// again by `stablehlo.complex`. Later ops read through those, which leaves them unused. So an op
// that cannot be split stays valid, and the target reports it.
#include "graph/Expand.h"

#include "graph/ComplexFormulas.h"
#include "graph/InlineCalls.h"
#include "graph/ValueSplitter.h"
#include "stablehlo/Ops.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::graph {
namespace {

using namespace stablehlo;

bool isComplex(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && isa<ComplexType>(tensor.getElementType());
}

/// The type of either part of a complex tensor. A real tensor keeps its type.
RankedTensorType partTypeOf(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  auto complex = dyn_cast<ComplexType>(tensor.getElementType());
  return complex ? tensor.clone(complex.getElementType()) : tensor;
}

enum class Part { Real, Imaginary };

/// A part of a complex tensor. Any other is given back whole.
Tensor partOf(TensorBuilder &b, Value z, Part part) {
  if (!isComplex(z.getType()))
    return {b, z};
  if (auto joined = z.getDefiningOp<ComplexOp>())
    return {b, part == Part::Real ? joined.getLhs() : joined.getRhs()};
  return b.elementwise(part == Part::Real ? "real" : "imag", z);
}

Complex partsOf(TensorBuilder &b, Value z) {
  return {partOf(b, z, Part::Real), partOf(b, z, Part::Imaginary)};
}

class PartSplitter final : public ValueSplitter {
  bool isSplit(Type type) override { return isComplex(type); }
  SmallVector<Type> partTypes(Type type) override { return {partTypeOf(type), partTypeOf(type)}; }

  Values split(TensorBuilder &b, Value whole) override {
    Complex z = partsOf(b, whole);
    return {z.re, z.im};
  }

  Value join(TensorBuilder &b, Type, ValueRange parts) override {
    return b.elementwise("complex", parts);
  }
};

/// Gives a complex tensor a last axis for its two parts.
class Interleaver final : public ValueSplitter {
  static Shape withLastAxis(Type type, int64_t size) {
    Shape shape(cast<ShapedType>(type).getShape());
    shape.push_back(size);
    return shape;
  }

  bool isSplit(Type type) override { return isComplex(type); }
  SmallVector<Type> partTypes(Type type) override {
    return {partTypeOf(type).clone(withLastAxis(type, 2))};
  }

  Values split(TensorBuilder &b, Value whole) override {
    Shape shape = withLastAxis(whole.getType(), 1);
    Complex z = partsOf(b, whole);
    return {b.concatenate({b.reshape(z.re, shape), b.reshape(z.im, shape)}, std::ssize(shape) - 1)};
  }

  Value join(TensorBuilder &b, Type type, ValueRange parts) override {
    ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
    auto take = [&](int64_t position) {
      return b.reshape(b.sliceAxis(parts[0], std::ssize(shape), position, 1), shape);
    };
    return b.elementwise("complex", {take(0), take(1)});
  }
};

/// Splits one op that has no regions and one result.
class OpSplitter {
public:
  explicit OpSplitter(Operation *op)
      : op(op), type(op->getResult(0).getType()), builder(op), b(builder, op->getLoc()) {}

  /// What replaces the op's result, or null.
  Value split() {
    if (!isComplex(type))
      return realResult();
    std::optional<Complex> z = complexResult();
    return z ? b.elementwise("complex", {z->re, z->im}) : Value();
  }

private:
  Complex operand(unsigned position) { return partsOf(b, op->getOperand(position)); }
  Tensor zeros() { return b.full(0, shapeOf(op->getResult(0)), partTypeOf(type).getElementType()); }

  /// The same op on real operands.
  Tensor copyOn(ValueRange operands) {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(partTypeOf(type));
    return {b, copy->getResult(0)};
  }

  Tensor copyOnPart(Part part) {
    return copyOn(llvm::map_to_vector(op->getOperands(),
                                      [&](Value z) -> Value { return partOf(b, z, part); }));
  }

  /// A convolution or a matrix product, either of whose operands may be real.
  Complex product() {
    Complex x = operand(0), y = operand(1);
    auto times = [&](Value left, Value right) { return copyOn({left, right}); };
    bool isLeftComplex = isComplex(op->getOperand(0).getType());
    bool isRightComplex = isComplex(op->getOperand(1).getType());
    if (isLeftComplex && isRightComplex)
      return {times(x.re, y.re) - times(x.im, y.im), times(x.re, y.im) + times(x.im, y.re)};
    // The imaginary part of a real operand is that operand again, as `partOf` gives it.
    return {times(x.re, y.re), isLeftComplex || isRightComplex ? times(x.im, y.im) : zeros()};
  }

  Complex constant(DenseElementsAttr value) {
    SmallVector<APFloat> re, im;
    for (std::complex<APFloat> z : value.getValues<std::complex<APFloat>>()) {
      re.push_back(z.real());
      im.push_back(z.imag());
      if (value.isSplat())
        break;
    }
    auto create = [&](ArrayRef<APFloat> part) {
      return b.constant(DenseElementsAttr::get(partTypeOf(type), part));
    };
    return {create(re), create(im)};
  }

  Value realResult() {
    if (isa<RealOp, ImagOp>(op) && op->getOperand(0).getDefiningOp<ComplexOp>())
      return isa<RealOp>(op) ? operand(0).re : operand(0).im;
    if (isa<AbsOp>(op))
      return magnitude(operand(0));
    if (auto comparison = dyn_cast<CompareOp>(op))
      return compare(operand(0), comparison.getComparisonDirection(), operand(1));
    if (isa<ConvertOp, GetDimensionSizeOp>(op))
      return copyOnPart(Part::Real);
    if (isa<ConvolutionOp, DotGeneralOp, DotOp>(op))
      return product().re;
    return {};
  }

  std::optional<Complex> complexResult() {
    if (auto literal = dyn_cast<ConstantOp>(op))
      if (auto value = dyn_cast<DenseElementsAttr>(literal.getValue()))
        return constant(value);
    if (isa<ConvolutionOp, DotGeneralOp, DotOp>(op))
      return product();
    if (isa<IotaOp>(op) || (isa<ConvertOp>(op) && !isComplex(op->getOperand(0).getType())))
      return Complex{copyOnPart(Part::Real), zeros()};
    if (isa<BitcastConvertOp>(op) && op->getOperand(0).getType() == type)
      return operand(0);
    if (isa<AddOp, SubtractOp, NegOp, SelectOp, ConvertOp, BroadcastOp, BroadcastInDimOp,
            ConcatenateOp, PadOp, ReshapeOp, ReverseOp, TransposeOp, SliceOp, DynamicSliceOp,
            DynamicUpdateSliceOp, GatherOp, TorchIndexSelectOp>(op))
      return Complex{copyOnPart(Part::Real), copyOnPart(Part::Imaginary)};
    if (!op->hasTrait<OpTrait::Elementwise>() && !isa<ClampOp>(op))
      return std::nullopt;

    // The bounds of a clamp may be scalars.
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value whole) {
      Complex z = partsOf(b, whole);
      return Complex{expand(z.re, shape), expand(z.im, shape)};
    });
    return applyComplexFormula(op->getName().getStringRef(), operands);
  }

  Operation *op;
  Type type;
  OpBuilder builder;
  TensorBuilder b;
};

} // namespace

LogicalResult splitComplex(ModuleOp module) {
  module.getContext()->loadDialect<StablehloDialect, chlo::ChloDialect>();
  module.walk([](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op))
      Interleaver().splitSignature(function);
    else if (isa<WhileOp, IfOp, CaseOp, ReduceOp, ReduceWindowOp, ScatterOp, SortOp>(op))
      PartSplitter().splitAround(op);
  });
  module.walk([](Operation *op) {
    if (op->getNumResults() != 1 || op->getNumRegions() != 0 || isa<ComplexOp>(op) ||
        !hasStaticShapes(op) ||
        (!isComplex(op->getResult(0).getType()) && llvm::none_of(op->getOperandTypes(), isComplex)))
      return;
    if (Value result = OpSplitter(op).split()) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
  eraseDeadOps(module);
  return success();
}

} // namespace faltung::graph
