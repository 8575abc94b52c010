#include "graph/shapes/MakeDynamic.h"

#include "stablehlo/Limits.h"
#include "stablehlo/ops/ConstantOps.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

struct TwinForm {
  StringLiteral name, twin;
  /// The attributes that become operands. With none, the twin takes the result's shape.
  std::array<StringRef, 3> lists;
};

constexpr TwinForm twinForms[] = {
    {"broadcast_in_dim", "dynamic_broadcast_in_dim", {}},
    {"gather", "dynamic_gather", {"slice_sizes"}},
    {"iota", "dynamic_iota", {}},
    {"pad", "dynamic_pad", {"edge_padding_low", "edge_padding_high", "interior_padding"}},
    {"reshape", "dynamic_reshape", {}},
    {"slice", "real_dynamic_slice", {"start_indices", "limit_indices", "strides"}},
};

/// NaN unless `scalar` is a whole number that could be a size.
double wholeNumberOf(DenseElementsAttr scalar) {
  double number = NAN;
  if (isa<FloatType>(scalar.getElementType()))
    number = FloatAttr::getValueAsDouble(scalar.getSplatValue<APFloat>());
  else if (isTensorOf(scalar.getType(), ElementKind::Integer))
    number = scalar.getSplatValue<APInt>().roundToDouble(
        /*isSigned=*/!scalar.getElementType().isUnsignedInteger());
  return number == std::trunc(number) && std::abs(number) <= maxElements ? number : NAN;
}

/// Each step gives null once there is an obstacle.
class Generalizer {
public:
  Generalizer(Operation *op, ArrayRef<Operation *> peers, SizeFormulas &formulas)
      : op(op), peers(peers), formulas(formulas), b(formulas.b) {}

  void run() {
    for (OpResult result : op->getResults())
      result.setType(mergedType(result.getResultNumber()));
    if (Value twin = isa<ConstantOp>(op) ? constantTwin() : tabledTwin()) {
      op->getResult(0).replaceAllUsesWith(twin);
      op->erase();
    }
  }

  std::optional<Obstacle> obstacle;

private:
  Value refuse(const Twine &what, SmallVector<Attribute> values) {
    if (!obstacle)
      obstacle = {what.str(), std::move(values)};
    return nullptr;
  }

  SmallVector<Attribute> attributesOf(StringRef name) const {
    return llvm::map_to_vector(peers, [&](Operation *peer) { return peer->getAttr(name); });
  }

  Type mergedType(unsigned index) const {
    Shape shape(shapeOf(op->getResult(index)));
    for (Operation *peer : peers)
      for (auto [size, other] : llvm::zip_equal(shape, shapeOf(peer->getResult(index))))
        size = size == other ? size : ShapedType::kDynamic;
    return RankedTensorType::get(shape, getElementTypeOrSelf(op->getResult(index)));
  }

  /// A vector that is, in each sample, what `listOf` gives for the peer.
  Value vector(StringRef name, function_ref<ArrayRef<int64_t>(Operation *)> listOf) {
    SmallVector<Value> entries;
    for (size_t index : llvm::seq(listOf(peers.front()).size())) {
      auto numbers = llvm::map_to_vector(
          peers, [&](Operation *peer) { return static_cast<double>(listOf(peer)[index]); });
      auto attributeOf = [&](double x) -> Attribute { return b.builder.getF64FloatAttr(x); };
      Value entry = formulas.solve(numbers);
      if (!entry)
        return refuse("no formula gives its " + name, llvm::map_to_vector(numbers, attributeOf));
      entries.push_back(b.reshape(entry, {1}));
    }
    return b.concatenate(entries, 0);
  }

  Value shapeVector() {
    return vector("shape", [](Operation *peer) { return shapeOf(peer->getResult(0)); });
  }

  bool hasStaticResult() const { return tensorTypeOf(op->getResult(0)).hasStaticShape(); }

  Value create(StringRef name, ArrayRef<Value> operands, ArrayRef<NamedAttribute> attributes) {
    if (obstacle)
      return nullptr;
    OperationState state(op->getLoc(), ("stablehlo." + name).str(), operands, op->getResultTypes(),
                         attributes);
    return b.builder.create(state)->getResult(0);
  }

  Value tabledTwin() {
    const auto *form = llvm::find_if(
        twinForms, [&](const TwinForm &form) { return form.name == op->getName().stripDialect(); });
    bool hasTwin = form != std::end(twinForms), takesShape = hasTwin && form->lists[0].empty();
    bool needsTwin = takesShape && !hasStaticResult();
    SmallVector<NamedAttribute> kept;
    for (NamedAttribute attribute : op->getAttrDictionary()) {
      StringRef name = attribute.getName();
      bool differs = !llvm::all_equal(attributesOf(name));
      if (hasTwin && llvm::is_contained(form->lists, name))
        needsTwin |= differs;
      else if (differs)
        return refuse("its attribute " + name + " changes", attributesOf(name));
      else
        kept.push_back(attribute);
    }
    if (!needsTwin)
      return nullptr;
    SmallVector<Value> operands(op->getOperands());
    if (takesShape)
      operands.push_back(shapeVector());
    for (StringRef name : form->lists)
      if (!name.empty())
        operands.push_back(vector(name, [&](Operation *peer) {
          return cast<DenseI64ArrayAttr>(peer->getAttr(name)).asArrayRef();
        }));
    return create(form->twin, operands, kept);
  }

  Value scalar(ArrayRef<DenseElementsAttr> splats) {
    if (llvm::all_equal(splats))
      return b.constant(splats.front());
    Type element = splats.front().getElementType();
    auto real = dyn_cast<FloatType>(element);
    double tolerance = real ? std::ldexp(1.0, -static_cast<int>(real.getFPMantissaWidth())) : 0;
    auto numbers = llvm::map_to_vector(splats, wholeNumberOf);
    if (Value number = formulas.solve(numbers, tolerance))
      return b.convert(number, element);
    return refuse("a number that it takes is no whole multiple of a size, and changes",
                  llvm::to_vector_of<Attribute>(splats));
  }

  Value constantTwin() {
    if (llvm::all_equal(attributesOf("value")))
      return nullptr;
    auto splats =
        llvm::map_to_vector(peers, [](Operation *peer) { return splatOf(peer->getResult(0)); });
    if (llvm::is_contained(splats, DenseElementsAttr()))
      return refuse("a table that it reads changes", attributesOf("value"));
    Value value = scalar(splats);
    if (!value)
      return nullptr;
    if (hasStaticResult())
      return b.broadcast(value, shapeOf(op->getResult(0)), {});
    return create(
        "dynamic_broadcast_in_dim", {value, shapeVector()},
        b.builder.getNamedAttr("broadcast_dimensions", b.builder.getDenseI64ArrayAttr({})));
  }

  Operation *op;
  ArrayRef<Operation *> peers;
  SizeFormulas &formulas;
  TensorBuilder &b;
};

} // namespace

std::optional<Obstacle> makeDynamic(Operation *op, ArrayRef<Operation *> peers,
                                    SizeFormulas &formulas) {
  Generalizer generalizer(op, peers, formulas);
  generalizer.run();
  return generalizer.obstacle;
}

} // namespace faltung::graph
