#include "graph/shapes/SizeFormulas.h"

#include "graph/shapes/EvaluateSizes.h"
#include "stablehlo/EntryAttributes.h"
#include "stablehlo/Limits.h"
#include "stablehlo/building/Formulas.h"

#include "mlir/IR/IRMapping.h"

#include <cmath>
#include <map>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

struct Line {
  double slope, offset;
};

/// With whole coefficients. They come from the two smallest sizes, whose numbers are rounded least.
std::optional<Line> fitLine(ArrayRef<int64_t> sizes, ArrayRef<double> numbers, double tolerance) {
  std::map<int64_t, double> points;
  for (auto [size, number] : llvm::zip_equal(sizes, numbers))
    points.emplace(size, number);
  if (points.size() < 2)
    return std::nullopt;
  auto [x0, y0] = *points.begin();
  auto [x1, y1] = *std::next(points.begin());
  double slope = (y1 - y0) / static_cast<double>(x1 - x0);
  Line line{slope, y0 - slope * static_cast<double>(x0)};
  for (double coefficient : {line.slope, line.offset})
    if (coefficient != std::trunc(coefficient) || std::abs(coefficient) > maxElements)
      return std::nullopt;
  for (auto [size, number] : llvm::zip_equal(sizes, numbers))
    if (double exact = line.slope * static_cast<double>(size) + line.offset;
        !(std::abs(exact - number) <= tolerance * std::abs(exact)))
      return std::nullopt;
  return line;
}

/// The value in each of `count` samples of the scalar that `op` gives.
std::optional<Shape> evaluate(Operation &op, const DenseMap<Value, Shape> &values, size_t count) {
  if (op.getNumResults() != 1 || !shapeOf(op.getResult(0)).empty())
    return std::nullopt;
  if (std::optional<Shape> constant = knownIntegers(op.getResult(0)))
    return Shape(count, constant->front());
  Shape results;
  for (size_t sample : llvm::seq(count)) {
    auto operands = llvm::map_to_vector(
        op.getOperands(), [&](Value operand) -> __int128 { return values.at(operand)[sample]; });
    std::optional<__int128> result = evaluateIntegerElement(&op, operands);
    if (!result)
      return std::nullopt;
    results.push_back(static_cast<int64_t>(*result));
  }
  return results;
}

} // namespace

LogicalResult SizeFormulas::import(func::FuncOp sizes, func::FuncOp function,
                                   ArrayRef<DynamicAxis> axes, ArrayRef<const Sample *> samples) {
  OpBuilder &builder = b.builder;
  Type scalar = b.tensorType({}, builder.getI64Type());
  Type flag = b.tensorType({}, builder.getI1Type());
  if (sizes.getArgumentTypes() != ArrayRef(SmallVector<Type>(axes.size(), scalar)))
    return emitError(sizes.getLoc()) << "the sizes must come from " << axes.size()
                                     << " scalars of i64, one for each axis that differs";
  IRMapping copies;
  DenseMap<Value, Shape> values;
  SmallVector<Value> axisSizes;
  for (auto [index, axis, argument] : llvm::enumerate(axes, sizes.getArguments())) {
    Tensor size = b.create({.name = "stablehlo.get_dimension_size",
                            .operands = {function.getArgument(axis.argument)},
                            .attributes = {{"dimension", builder.getI64IntegerAttr(axis.axis)}}});
    copies.map(argument, axisSizes.emplace_back(b.convert(size, builder.getI64Type())));
    for (const Sample *sample : samples)
      values[argument].push_back(sample->sizes[index]);
  }
  for (Operation &op : sizes.front().without_terminator()) {
    std::optional<Shape> results = evaluate(op, values, samples.size());
    if (!results)
      return Constraints(&op).fail() << "sizes are computed from scalar integers alone";
    values[op.getResult(0)] = std::move(*results);
    builder.clone(op, copies);
  }

  for (auto [index, result] : llvm::enumerate(sizes.front().getTerminator()->getOperands())) {
    auto message = sizes.getResultAttrOfType<StringAttr>(index, checkAttribute);
    if (result.getType() != (message ? flag : scalar))
      return emitError(sizes.getLoc(), "a size must be an i64, and a check an i1");
    if (!message) {
      known.push_back({copies.lookup(result), values.at(result)});
      continue;
    }
    OperationState assertion(b.loc, "stablehlo.custom_call");
    assertion.addOperands(copies.lookup(result));
    assertion.addOperands(axisSizes);
    assertion.addAttribute("call_target_name", builder.getStringAttr("shape_assertion"));
    assertion.addAttribute("has_side_effect", builder.getBoolAttr(true));
    assertion.addAttribute("error_message", message);
    builder.create(assertion);
  }
  return success();
}

Value SizeFormulas::solve(ArrayRef<double> numbers, double tolerance) {
  if (llvm::all_equal(numbers))
    return b.full(numbers.front(), {}, b.builder.getI64Type());
  for (const Size &size : known)
    if (std::optional<Line> line = fitLine(size.inSamples, numbers, tolerance)) {
      Tensor x(b, size.value);
      Tensor multiple = line->slope == 1 ? x : x * line->slope;
      return line->offset == 0 ? multiple : multiple + line->offset;
    }
  return nullptr;
}

} // namespace faltung::graph
