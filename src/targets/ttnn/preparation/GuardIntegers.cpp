#include "conv/Pooling.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/preparation/Preparation.h"
#include "targets/ttnn/preparation/Rules.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

struct Bounds {
  Number least = -INFINITY, most = INFINITY;

  static Bounds of(Type element) { return {lowestOf(element), highestOf(element)}; }
  static Bounds around(std::initializer_list<Number> numbers) {
    return {std::min(numbers), std::max(numbers)};
  }
  bool contains(const Bounds &other) const { return least <= other.least && other.most <= most; }
};

Bounds boundsOf(DenseElementsAttr values) {
  bool isSigned = kindOf(values.getElementType()) == ElementKind::Signed;
  Bounds bounds{INFINITY, -INFINITY};
  for (const APInt &bits : values.getValues<APInt>()) {
    Number number = isSigned ? Number(bits.getSExtValue()) : Number(bits.getZExtValue());
    bounds = {std::min(bounds.least, number), std::max(bounds.most, number)};
    if (values.isSplat())
      break;
  }
  return bounds;
}

/// What is known of the integers that the device holds, which spares most guards.
class BoundsAnalysis {
public:
  /// Takes the ops in their order. Gives whether the result is sure to fit what stores it.
  bool visit(Operation *op) {
    Value result = op->getResult(0);
    Bounds bounds = compute(op);
    bool fits = heldBy(result).contains(bounds);
    if (fits)
      known[result] = bounds;
    return fits;
  }

private:
  static Bounds heldBy(Value x) {
    Type element = getElementTypeOrSelf(x);
    return Bounds::of(element.isInteger(64) ? storedType(element) : element);
  }

  Bounds compute(Operation *op) const {
    if (std::optional<int64_t> length = boundOfPositions(op))
      return {0, Number(*length)};
    auto in = llvm::map_to_vector(op->getOperands(),
                                  [&](Value x) { return known.lookup_or(x, heldBy(x)); });
    in.resize(std::max<size_t>(in.size(), 2));
    auto [a, b] = in[0];
    auto [c, d] = in[1];
    return llvm::TypeSwitch<Operation *, Bounds>(op)
        .Case([](ConstantOp constant) {
          auto values = dyn_cast<DenseElementsAttr>(constant.getValue());
          return values ? boundsOf(values) : Bounds();
        })
        .Case([](IotaOp iota) {
          return Bounds{0, Number(shapeOf(iota)[iota.getIotaDimension()] - 1)};
        })
        .Case<ConvertOp, ReshapeOp, TransposeOp, BroadcastInDimOp, SliceOp, ReverseOp, GatherOp>(
            [&](Operation *) { return in[0]; })
        .Case([&](SelectOp) { return Bounds::around({c, d, in[2].least, in[2].most}); })
        .Case([&](PadOp) { return Bounds::around({a, b, c, d}); })
        .Case([&](MaxOp) { return Bounds{std::max(a, c), std::max(b, d)}; })
        .Case([&](MinOp) { return Bounds{std::min(a, c), std::min(b, d)}; })
        .Case([&](AddOp) { return Bounds{a + c, b + d}; })
        .Case([&](SubtractOp) { return Bounds{a - d, b - c}; })
        .Case([&](MulOp) { return Bounds::around({a * c, a * d, b * c, b * d}); })
        .Case([&](DivOp) {
          return c > 0 || a > INT32_MIN ? Bounds::around({a, b, c > 0 ? 0 : -a, c > 0 ? 0 : -b})
                                        : Bounds();
        })
        .Case([&](ReduceOp reduce) {
          Number count = Number(productOf(shapeOf(op->getOperand(0)))) /
                         Number(std::max<int64_t>(productOf(shapeOf(op->getResult(0))), 1));
          return conv::combinerOf(reduce.getBody()) == conv::Combiner::Sum
                     ? Bounds{a * count + c, b * count + d}
                     : Bounds::around({a, b, c, d});
        })
        .Default(Bounds());
  }

  DenseMap<Value, Bounds> known;
};

/// What `op` would give in f32, where nothing wraps. Null for an op whose result always fits.
Tensor estimate(TensorBuilder &b, Operation *op) {
  auto in = [&](unsigned index) {
    return b.convert(op->getOperand(index), b.builder.getF32Type());
  };
  if (isa<AddOp, SubtractOp, MulOp, DivOp>(op))
    return b.elementwise(op->getName().stripDialect(), {in(0), in(1)});
  if (isa<ShiftLeftOp>(op))
    return select((in(1) >= 0) & (in(1) < 64), in(0) * elementwise("power", {2, in(1)}), 0);
  Operation *step = isa<ReduceOp, ScatterOp>(op) ? conv::soleStepOf(op->getRegion(0)) : nullptr;
  if (!isa_and_nonnull<AddOp, MulOp>(step))
    return {};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return b.reduce(in(0), in(1), step->getName().stripDialect(), reduce.getDimensions());
  return b.scatter(in(0), op->getOperand(1), in(2), {0}, step->getName().stripDialect());
}

/// Where the stored result of `op` is not the true one.
Tensor findWrapped(TensorBuilder &b, Operation *op) {
  Tensor y(b, op->getResult(0));
  Type f32 = b.builder.getF32Type(), stored = storedTypeOf(y);
  if (isa<ConvertOp>(op)) {
    Tensor x(b, op->getOperand(0));
    if (isa<FloatType>(x.elementType())) {
      // The conversion of an infinity has no value to lose, and models do discard it.
      x = convert(x, f32);
      x = select(elementwise("is_finite", {x}), x, 0);
      return (x >= highestOf(stored) + 1) |
             (stored.isUnsignedInteger() ? x <= -1 : x < lowestOf(stored));
    }
    return stored.isUnsignedInteger() ? x < 0 : x > INT32_MAX;
  }
  // Wrapping moves a number by a multiple of 2^32, which is far more than rounding does.
  Tensor exact = estimate(b, op);
  return exact ? abs(exact - convert(y, f32)) > 0x1p30 : exact;
}

} // namespace

LogicalResult guardIntegers(ModuleOp module) {
  SmallVector<Operation *> unsure;
  BoundsAnalysis analysis;
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !hasStaticShapes(op) ||
        !isa<func::FuncOp, WhileOp, IfOp>(op->getParentOp()))
      return;
    Value result = op->getResult(0);
    Type element = getElementTypeOrSelf(result);
    if (!element.isInteger() || !storedType(element) ||
        !llvm::all_of(op->getOperands(), storedTypeOf))
      return;
    // Python computes indices, in 64 bits.
    if (!analysis.visit(op) && element.isInteger(64) && productOf(shapeOf(result)) > 0 &&
        !isIndex(result))
      unsure.push_back(op);
  });
  for (Operation *op : unsure) {
    OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
    TensorBuilder b(builder, op->getLoc());
    auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
    if (Tensor hasWrapped = findWrapped(b, op)) {
      Value guarded = callGuard({b, op->getResult(0)}, hasWrapped, op->getName().stripDialect());
      for (OpOperand *use : uses)
        use->set(guarded);
    }
  }
  return success();
}

} // namespace faltung::ttnn
