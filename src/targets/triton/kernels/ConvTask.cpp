#include "targets/triton/kernels/ConvTask.h"

#include "support/Integers.h"
#include "support/Invariant.h"
#include "targets/triton/kernels/Elements.h"
#include "targets/triton/planning/LoopPlans.h"

#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// Of a number that has no common factor with the modulus.
int64_t inverseOf(int64_t number, int64_t modulus) {
  number %= modulus;
  if (number <= 1)
    return number;
  return static_cast<int64_t>(modulus -
                              (__int128{inverseOf(modulus, number)} * modulus - 1) / number);
}

/// In one phase, the taps that meet real elements are so far apart.
int64_t tapStepOf(AxisAttr axis) {
  return axis.getInputDilation() / std::gcd(axis.getWindowDilation(), axis.getInputDilation());
}

struct Tap {
  AffineExpr tap, input;
  /// Whether there is such a tap, and it does not fall between two elements.
  Mask isReal;
};

/// The `nth` of the taps that a phase has, and where it reads.
Tap findTap(Indices &indices, AxisAttr axis, int64_t period, AffineExpr place, AffineExpr phase,
            AffineExpr nth) {
  int64_t dilation = axis.getInputDilation(), step = tapStepOf(axis), common = dilation / step;
  AffineExpr start = phase * axis.getStride() - axis.getPadding();
  AffineExpr first =
      (-start).floorDiv(common) * inverseOf(axis.getWindowDilation() / common, step) % step;
  Tap found{.tap = indices.space.simplify(first + nth * step)};
  AffineExpr offset = start + first * axis.getWindowDilation();
  found.input = place * (period * axis.getStride() / dilation) + offset.floorDiv(dilation) +
                nth * (axis.getWindowDilation() / common);
  found.isReal = indices.within(found.tap, axis.getWindow());
  found.isReal &= indices.within(start % common, 1);
  return found;
}

} // namespace

SmallVector<Value> extrasOf(ConvOp conv) { return readsOf({&conv.getOutput(), &conv.getStart()}); }

ConvTask::ConvTask(ConvOp conv, Tiling::Phases kind)
    : writer(conv.getContext()), conv(conv), plan(ConvPlan::of(conv)),
      tiling(Tiling::of(conv, kind)) {
  Indices &indices = writer.indices;
  writer.text.addParameter("out");
  for (size_t count = conv.getTotals().size(); count > 0; --count)
    writer.text.addParameter(totals.emplace_back(writer.text.freshName("totals")));
  writer.rows = {"ROWS", largestTile};
  writer.columns = {"COLUMNS",
                    tiling.columns <= 128 ? fitTile(tiling.columns, 16, 128) : largestTile};

  // Programs that read the same input are neighbours, so that they find it in the cache.
  int64_t rows = tiling.countRows();
  std::string columnBlock =
      indices.takeFromProgram("column_block", writer.columns.count(tiling.columns));
  for (const Tiling::Axis &axis : tiling.axes)
    phases.push_back(
        indices.takeFromProgram("phase", kind == Tiling::Phases::OfTaps ? axis.phases : 1));
  AffineExpr matrixGroup = indices.takeFromProgram("group", tiling.groups);
  std::string block = indices.takeFromProgram("row_block", writer.rows.count(rows));
  rowBlock = indices.addCounter(block, rows);
  Lanes row = indices.addLanes("row", rowAxis, writer.rows, block, rows);
  Lanes column =
      indices.addLanes("column", columnAxis, writer.columns, columnBlock, tiling.columns);
  std::tie(rowMask, columnMask) = std::pair(row.mask, column.mask);

  int64_t channels = conv.getGeometry().getOutputChannels();
  group = indices.space.simplify(matrixGroup + column.index.floorDiv(channels));
  channel = indices.space.simplify(column.index % channels);
  places = indices.space.delinearize(row.index,
                                     llvm::map_to_vector(tiling.axes, [](const Tiling::Axis &axis) {
                                       return axis.isApart ? 1 : axis.places;
                                     }));
  for (auto [place, axis] : llvm::reverse(llvm::zip_equal(places, tiling.axes))) {
    if (axis.isApart)
      place = indices.takeFromProgram("place", axis.places);
    indices.materialize(place); // Before any loop.
  }
}

ConvTask::Point ConvTask::positions() const {
  Point point;
  for (auto [place, phase, axis] : llvm::zip_equal(places, phases, tiling.axes))
    point.push_back(place * axis.period + phase);
  point.append({group, channel});
  return point;
}

Term ConvTask::sumProducts(ArrayRef<AxisAttr> axes, Type operandType, AffineExpr filterStart,
                           InputReader readInput) {
  KernelText &text = writer.text;
  Indices &indices = writer.indices;
  GeometryAttr geometry = conv.getGeometry();
  SmallVector<int64_t> termShape,
      filterShape = {geometry.getGroups(), geometry.getOutputChannels()};
  for (AxisAttr axis : axes) {
    termShape.push_back(divideUp(axis.getWindow(), tapStepOf(axis)));
    filterShape.push_back(axis.getWindow());
  }
  termShape.push_back(geometry.getInputChannels());
  filterShape.push_back(geometry.getInputChannels());
  int64_t terms = productOf(termShape), steps = divideUp(terms, plan.depth);

  // On tensor cores, the terms of a step are the input's columns and the filter's rows.
  BlockSize depth = BlockSize::of(plan.depth);
  auto addTermLanes = [&](Axes axis) {
    return plan.usesTensorCores() ? indices.addLanes("term", axis, depth, "0", plan.depth).index
                                  : indices.space.constant(0);
  };
  auto readFactor = [&](AffineExpr term, bool isInput) {
    Point nth = indices.space.delinearize(term, termShape), input, filter = {group, channel};
    Mask mask = indices.within(term, terms);
    for (auto [index, axis] : llvm::enumerate(axes)) {
      int64_t period = tiling.phases == Tiling::Phases::OfTaps ? tiling.axes[index].period : 1;
      Tap tap = findTap(indices, axis, period, places[index],
                        period > 1 ? phases[index] : indices.space.constant(0), nth[index]);
      input.push_back(indices.space.simplify(tap.input));
      filter.push_back(tap.tap);
      mask &= tap.isReal;
      if (isInput)
        mask &= indices.within(tap.input, axis.getInput());
    }
    input.append({group, nth.back()});
    filter.push_back(nth.back());

    BlockSize &side = isInput ? writer.columns : writer.rows;
    llvm::SaveAndRestore restore(side, plan.usesTensorCores() ? depth : side);
    Term factor =
        isInput ? readInput(input, mask)
                : writer.load("weights", filterStart + indices.space.linearize(filter, filterShape),
                              operandType, mask);
    return writer.expand(writer.keepOnly(factor, operandType, mask),
                         plan.usesTensorCores() ? bothAxes : noAxes);
  };

  AffineExpr inputLane = addTermLanes(columnAxis), filterLane = addTermLanes(rowAxis);
  std::string sums = text.assign("sums", spell("tl.full({}, 0, {})", writer.shapeText(bothAxes),
                                               tritonType(conv.getSumType())));
  std::string counter = text.freshName("step");
  text.block(spell("for {} in range({})", counter, steps), [&] {
    AffineExpr first = indices.addCounter(counter, steps) * plan.depth;
    std::string input = readFactor(first + inputLane, /*isInput=*/true);
    std::string filter = readFactor(first + filterLane, /*isInput=*/false);
    if (plan.usesTensorCores())
      text.line(spell("{0} = dot({1}, {2}, {0}, TF32)", sums, input, filter));
    else if (operandType == conv.getSumType())
      text.line(spell("{} += {} * {}", sums, input, filter));
    else
      text.line(spell("{} += widen({}) * widen({})", sums, input, filter));
  });
  return {sums, bothAxes};
}

void ConvTask::takeExtras() { writer.takeTensors(extrasOf(conv), "extra"); }

AffineExpr ConvTask::resultAddress(const Point &point) {
  Indices &indices = writer.indices;
  ArrayRef<int64_t> shape = conv.getType().getShape();
  Point place = llvm::map_to_vector(conv.getResultMap().getResults(),
                                    [&](AffineExpr index) { return index.replaceDims(point); });
  if (conv.getDestination()) {
    ValueRange corner = writer.run(conv.getStart(), {});
    for (auto [index, start, size, length] :
         llvm::zip_equal(place, corner, shape, conv.getSliceShape()))
      index = index + indices.clamp(writer.exprOf(start), size - length);
  }
  return indices.space.linearize(place, shape);
}

/// A last phase may be short.
Mask ConvTask::withinOutputs(const Point &point) {
  Mask mask;
  for (auto [position, axis] : llvm::zip(point, conv.getGeometry().getAxes()))
    mask &= writer.indices.within(position, axis.getOutput());
  return mask;
}

void ConvTask::writeResults(const Term &sums, const Mask &wanted) {
  Point point = positions();
  Mask exists = withinOutputs(point), rows = rowMask & exists & wanted;
  AffineExpr address = resultAddress(point);
  ValueRange yielded = writer.run(conv.getOutput(), point, exists, sums);
  writer.store("out", address, writer.tensorOf(yielded.front()), rows & columnMask);
  for (auto [index, kind, value] : llvm::enumerate(conv.getCombiners(), yielded.drop_front())) {
    Combiner combiner{kind, value.getType()};
    Term term = writer.termOf(value);
    Term admitted{combiner.admit(term, rows), term.axes | rows.axes()};
    storeTotal(index, {combiner.fold(writer.expand(admitted), rowAxis), columnAxis});
  }
}

void ConvTask::writeEmptyTotals() {
  for (auto [index, kind, total] : llvm::enumerate(conv.getCombiners(), conv.getTotals()))
    storeTotal(index, {Combiner{kind, getElementTypeOrSelf(total)}.identity()});
}

void ConvTask::storeTotal(size_t index, const Term &total) {
  Indices &indices = writer.indices;
  Point box = positions();
  SmallVector<int64_t> boxes = conv.countBoxes();
  invariant(ArrayRef(boxes).take_back(2) ==
                ArrayRef(conv.getGeometry().getOutputExtents()).take_back(2),
            "totals tell channels apart");
  AffineExpr part = rowBlock;
  Mask exists = columnMask;
  for (auto [position, phase, axis, count] : llvm::zip(box, phases, tiling.axes, boxes)) {
    if (axis.isApart) {
      exists &= indices.within(position, count);
    } else {
      part = part * axis.phases + phase;
      position = indices.space.constant(0);
    }
  }
  writer.store(totals[index], part * productOf(boxes) + indices.space.linearize(box, boxes), total,
               exists);
}

KernelSource ConvTask::finish(StringRef kind) {
  for (const char *name : {"ROWS", "COLUMNS", "TF32"})
    writer.text.addParameter(spell("{}: tl.constexpr", name));
  return writer.text.finish(kind);
}

} // namespace faltung::triton
