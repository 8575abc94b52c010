// Resize, from the repeats and the weighted lookups that the recipe leaves. A table is taken for
// one of ONNX's modes only if it has that mode's weights.
#include "graph/Lookups.h"
#include "onnx/export/Converter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// Joins the Resize of other axes before it.
Edge *emitResize(Converter &c, Edge *x, Sizes shape, const Attributes &attributes) {
  if (Node *earlier = x->madeBy("Resize"); earlier && earlier->attributes == attributes) {
    Sizes first = earlier->inputs[0]->shape;
    if (llvm::all_of(llvm::seq(x->rank()), [&](int64_t axis) {
          return first[axis] == x->shape[axis] || x->shape[axis] == shape[axis];
        }))
      x = earlier->inputs[0];
  }
  std::vector<double> scales;
  for (auto [from, to] : llvm::zip_equal(x->shape, shape)) {
    if (to % from != 0)
      return c.emit("Resize", {x, nullptr, nullptr, c.integers(shape)}, shape, attributes);
    scales.push_back(double(to) / double(from));
  }
  Value table = c.b.table(scales, {x->rank()}, c.b.builder.getF32Type());
  return c.emit("Resize", {x, nullptr, c[table]}, shape, attributes);
}

/// Each repeat must come right after a spatial axis.
Edge *writeRepeats(Converter &c, BroadcastInDimOp op) {
  // A runtime that multiplies by the reciprocal of a larger scale may round a position down.
  constexpr int64_t maxRepeats = 32;
  Spread spread = Spread::of(op);
  if (spread.source == op || c.isKnown(op))
    return nullptr;
  Edge *x = c.any(op.getOperand());
  Shape shape = x->shape, boundaries = graph::rank::boundariesOf(shape);
  int64_t outer = 1;
  for (auto [size, isSpread] : llvm::zip_equal(spread.runs.sizes, spread.runs.isMarked)) {
    int64_t axis = llvm::find(boundaries, outer) - boundaries.begin() - 1;
    if (!isSpread)
      outer *= size;
    else if (axis < 2 || axis >= x->rank() || size > maxRepeats)
      return nullptr;
    else
      shape[axis] *= size;
  }
  return shape == x->shape
             ? nullptr
             : emitResize(c, x, shape,
                          {{"mode", std::string("nearest")},
                           {"coordinate_transformation_mode", std::string("asymmetric")},
                           {"nearest_mode", std::string("floor")}});
}

/// For each result, the weight of each position that it reads.
using Weights = std::vector<std::map<int64_t, double>>;

struct WeightedSum {
  Value source;
  int64_t axis = 0;
  Weights weights;

  bool addTerm(Value term);
};

bool WeightedSum::addTerm(Value term) {
  return inEitherOrder<MulOp>(term, [&](Value read, Value factor) {
    auto gather = producerOf<GatherOp>(read);
    std::optional<graph::Take> take = gather ? graph::Take::of(gather) : std::nullopt;
    if (!take || !Sizes(take->indexAxes).equals(take->axis) ||
        (source && (source != gather.getOperand() || axis != take->axis)))
      return false;
    Spread spread = Spread::of(factor);
    auto positions = numbersOf(gather.getStartIndices()), factors = numbersOf(spread.source);
    Sizes shape = shapeOf(gather);
    int64_t size = shape[take->axis];
    if (!positions || !factors ||
        (factors->size() > 1 &&
         spread.runs != runsOf({productOf(shape.take_front(take->axis)), size,
                                productOf(shape.drop_front(take->axis + 1))},
                               {0, 2})))
      return false;
    source = gather.getOperand();
    axis = take->axis;
    weights.resize(size);
    for (int64_t i : llvm::seq(size))
      weights[i][int64_t((*positions)[i])] += double((*factors)[i % factors->size()]);
    return true;
  });
}

double filterAt(double distance, bool isCubic) {
  constexpr double a = -0.75;
  if (!isCubic)
    return std::max(1 - distance, 0.0);
  if (distance < 1)
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

bool hasWeightsOf(Weights weights, int64_t length, bool isCubic, StringRef coordinates) {
  auto size = double(weights.size()), step = double(length) / size;
  // What positions in f32 may be off by, here and in a runtime.
  double tolerance = 4 * std::numeric_limits<float>::epsilon() * double(length + 4);
  for (auto [index, taps] : llvm::enumerate(weights)) {
    auto i = double(index);
    double centre = coordinates == "half_pixel"      ? (i + 0.5) * step - 0.5
                    : coordinates == "align_corners" ? i * double(length - 1) / (size - 1)
                                                     : i * step;
    for (int64_t tap : llvm::seq(int64_t(centre) - 3, int64_t(centre) + 4))
      taps[std::clamp<int64_t>(tap, 0, length - 1)] -=
          filterAt(std::abs(double(tap) - centre), isCubic);
    if (!llvm::all_of(taps, [&](auto tap) { return std::abs(tap.second) <= tolerance; }))
      return false;
  }
  return true;
}

Edge *writeInterpolation(Converter &c, Value y) {
  constexpr int maxTaps = 4;
  WeightedSum sum;
  int taps = 1;
  for (; producerOf<AddOp>(y); y = operandOf<AddOp>(y))
    if (++taps > maxTaps || !sum.addTerm(operandOf<AddOp>(y, 1)))
      return nullptr;
  if (!sum.addTerm(y))
    return nullptr;
  Shape shape(shapeOf(sum.source));
  int64_t length = std::exchange(shape[sum.axis], std::ssize(sum.weights));
  bool isCubic = taps > 2;
  if (sum.axis < 2 || length < 2 || shape[sum.axis] < 2 || length > 4096 ||
      (isCubic ? shape.size() != 4 : shape.size() > 5))
    return nullptr;
  for (StringRef coordinates : {"half_pixel", "align_corners", "asymmetric"})
    if (hasWeightsOf(sum.weights, length, isCubic, coordinates))
      return emitResize(c, c[sum.source], shape,
                        {{"mode", std::string(isCubic ? "cubic" : "linear")},
                         {"coordinate_transformation_mode", coordinates.str()}});
  return nullptr;
}

} // namespace

Edge *writeResize(Converter &c, Operation *op) {
  Type element = elementOf(op->getResult(0));
  if (auto broadcast = dyn_cast<BroadcastInDimOp>(op);
      broadcast && (element.isF32() || element.isF16()))
    return writeRepeats(c, broadcast);
  return isa<AddOp>(op) && element.isF32() ? writeInterpolation(c, op->getResult(0)) : nullptr;
}

} // namespace faltung::onnx::writing
