#include "targets/triton/kernels/ConvKernels.h"

#include "support/Integers.h"
#include "targets/triton/kernels/ConvTask.h"
#include "targets/triton/planning/LoopPlans.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

using Point = ConvTask::Point;

/// The input region, or zero for the lanes that are in the padding.
Term readPadded(KernelWriter &writer, ConvOp conv, const Point &point) {
  Mask inside;
  for (auto [position, axis] : llvm::zip(point, conv.getGeometry().getAxes()))
    inside &= writer.indices.within(position, axis.getInput());
  return writer.keepOnly(writer.evaluate(conv.getInput(), point, inside), conv.getInputType(),
                         inside);
}

Term sumDirectly(ConvTask &task, bool isStaged) {
  KernelWriter &writer = task.writer;
  GeometryAttr geometry = task.conv.getGeometry();
  writer.text.addParameter("weights");
  if (isStaged)
    writer.text.addParameter("staged");
  else
    writer.takeTensors(readsOf(&task.conv.getInput()));
  auto readInput = [&](const Point &point, const Mask &mask) {
    if (!isStaged)
      return writer.evaluate(task.conv.getInput(), point, mask);
    return writer.load("staged", writer.indices.space.linearize(point, geometry.getInputExtents()),
                       task.plan.operandType, mask);
  };
  return task.sumProducts(geometry.getAxes(), task.plan.operandType,
                          writer.indices.space.constant(0), readInput);
}

unsigned winogradAxisOf(ConvOp conv) { return ConvPlan::of(conv).winogradAxis.value_or(0); }

/// Among the flags of the tiles of outputs.
AffineExpr flagAddress(ConvTask &task, const Point &tile) {
  Tiling tiling = Tiling::of(task.conv, Tiling::Phases::OfWinograd);
  return task.writer.indices.space.linearize(
      tile, llvm::map_to_vector(tiling.axes, std::mem_fn(&Tiling::Axis::places)));
}

/// Whether any tile that the program's rows read is unfit.
Term findUnfitRows(ConvTask &task, ArrayRef<AxisAttr> axes) {
  KernelWriter &writer = task.writer;
  Indices &indices = writer.indices;
  auto windows = llvm::map_to_vector(axes, std::mem_fn(&AxisAttr::getWindow));
  auto sizes = llvm::map_to_vector(axes, std::mem_fn(&AxisAttr::getInput));
  std::string flags = writer.text.assign("is_left", "tl.full((ROWS, 1), 0, tl.int8)");
  std::string counter = writer.text.freshName("tap");
  writer.text.block(spell("for {} in range({})", counter, productOf(windows)), [&] {
    Point point =
        indices.space.delinearize(indices.addCounter(counter, productOf(windows)), windows);
    Mask inside;
    for (auto [index, place, axis] : llvm::zip_equal(point, task.places, axes)) {
      index = place * axis.getStride() + index * axis.getWindowDilation() - axis.getPadding();
      inside &= indices.within(index, axis.getInput());
    }
    Type byte = IntegerType::get(task.conv.getContext(), 8);
    Term flag = writer.load("unfit", indices.space.linearize(point, sizes), byte, inside);
    writer.text.line(flags + " |= " + flag.text);
  });
  return {flags, rowAxis};
}

} // namespace

Launch writeStage(ConvOp conv, const PaddedInput &input) {
  KernelWriter writer(conv.getContext());
  writer.text.addParameter("out");
  writer.takeTensors(readsOf(&conv.getInput()));
  Points points = spreadPoints(writer, input.extents, conv.getInput());
  for (auto [index, before] : llvm::zip(points.indices, input.before))
    index = index - before;
  writer.store("out", points.position, readPadded(writer, conv, points.indices), points.mask);
  return {writer.text.finish("stage"), points.programs};
}

KernelSource writeDirectSums(ConvOp conv, bool isStaged) {
  ConvTask task(conv, Tiling::Phases::OfTaps);
  Term sums = sumDirectly(task, isStaged);
  task.takeExtras();
  task.writeResults(sums);
  return task.finish("convolve");
}

KernelSource writeFinish(ConvOp conv, const LibraryConv &call) {
  ConvTask task(conv, Tiling::Phases::None);
  task.writer.text.addParameter("sums");
  task.takeExtras();
  Point point = task.positions();
  SmallVector<int64_t> shape = conv.getGeometry().getOutputExtents();
  if (call.isProduct) {
    std::swap(point[0], point[1]);
    std::swap(shape[0], shape[1]);
  }
  Term sums = task.writer.load("sums", task.writer.indices.space.linearize(point, shape),
                               task.plan.operandType, {});
  if (task.plan.operandType != conv.getSumType())
    sums = {task.writer.text.let("v", "widen(" + sums.text + ")"), sums.axes, sums.valid};
  task.writeResults(sums);
  return task.finish("finish");
}

Launch writeWinogradTransform(ConvOp conv) {
  KernelWriter writer(conv.getContext());
  KernelText &text = writer.text;
  Indices &indices = writer.indices;
  for (const char *name : {"points", "unfit", "ratio"})
    text.addParameter(name);
  writer.takeTensors(readsOf(&conv.getInput()));
  unsigned along = winogradAxisOf(conv);
  AxisAttr axis = conv.getGeometry().getAxes()[along];
  SmallVector<int64_t> shape = transformedShapeOf(conv, along);
  ArrayRef<int64_t> tileShape = ArrayRef(shape).drop_front().drop_back();
  int64_t tiles = productOf(tileShape), channels = shape.back();

  // A program takes all channels of its tiles, since it must find their peaks.
  writer.columns = BlockSize::of(std::gcd<int64_t>(channels, 128));
  writer.rows = BlockSize::of(fitTile(tiles, 1, 1024 / writer.columns.most));
  Lanes row = indices.addLanes("tile", rowAxis, writer.rows,
                               indices.takeFromProgram("block", writer.rows.count(tiles)), tiles);
  Point tile = indices.space.delinearize(row.index, tileShape);
  SmallVector<std::string> peaks, inputs, points;
  for (int64_t count = 0; count < winogradPoints; ++count)
    peaks.push_back(
        text.assign("peak", spell("tl.full({}, 0, tl.float32)", writer.shapeText(rowAxis))));

  std::string counter = text.freshName("step");
  text.block(spell("for {} in range({})", counter, writer.columns.count(channels)), [&] {
    Lanes column = indices.addLanes("channel", columnAxis, writer.columns, counter, channels);
    for (auto [offset, peak] : llvm::enumerate(peaks)) {
      Point point = tile;
      point[along] =
          tile[along] * winogradOutputs + static_cast<int64_t>(offset) - axis.getPadding();
      point.append({indices.space.constant(0), column.index});
      inputs.push_back(
          text.assign("input", "widen(" + writer.expand(readPadded(writer, conv, point)) + ")"));
      text.line(spell("{0} = raise_peak({0}, {1})", peak, inputs.back()));
      points.push_back(text.freshName("point"));
    }
    text.line(llvm::join(points, ", ") + " = transform_inputs(" + llvm::join(inputs, ", ") + ")");
    for (auto [index, point] : llvm::enumerate(points))
      writer.store("points",
                   (row.index + static_cast<int64_t>(index) * tiles) * channels + column.index,
                   {point + ".to(tl.float16)", bothAxes}, row.mask);
  });
  Term outputs = indices.materialize(axis.getOutput() - tile[along] * winogradOutputs);
  writer.store("unfit", row.index,
               {spell("is_unfit(({}), {}, ratio)", llvm::join(peaks, ", "), outputs.text), rowAxis},
               row.mask);
  return {text.finish("transform"), divideUp(tiles, writer.rows.most)};
}

KernelSource writeWinogradSums(ConvOp conv) {
  ConvTask task(conv, Tiling::Phases::OfWinograd);
  KernelWriter &writer = task.writer;
  KernelText &text = writer.text;
  IndexSpace &space = writer.indices.space;
  for (const char *name : {"left", "unfit", "points", "weights", "scales"})
    text.addParameter(name);
  task.takeExtras();
  unsigned along = winogradAxisOf(conv);
  SmallVector<AxisAttr> axes(conv.getGeometry().getAxes());
  axes[along] = AxisAttr::get(conv.getContext(), task.tiling.axes[along].places);
  SmallVector<int64_t> shape = transformedShapeOf(conv, along);
  Builder types(conv);

  SmallVector<std::string> outputs, shares;
  for (int64_t count = 0; count < winogradOutputs; ++count) {
    outputs.push_back(text.assign("output", "tl.full((ROWS, COLUMNS), 0, tl.float32)"));
    shares.push_back(text.freshName("share"));
  }
  text.block(spell("for point in range({})", winogradPoints), [&] {
    AffineExpr point = writer.indices.addCounter("point", winogradPoints);
    auto readInput = [&](Point place, const Mask &mask) {
      place.erase(place.end() - 2);
      place.insert(place.begin(), point);
      return writer.load("points", space.linearize(place, shape), types.getF16Type(), mask);
    };
    AffineExpr filterStart = point * (productOf(conv.getGeometry().getFilterExtents()) / 3);
    Term sums = task.sumProducts(axes, types.getF16Type(), filterStart, readInput);
    text.line(llvm::join(shares, ", ") + " = shares_of(tl.cast(point, tl.int32))");
    for (auto [output, share] : llvm::zip_equal(outputs, shares))
      text.line(spell("{} += {} * {}", output, share, sums.text));
  });

  Term isLeft = findUnfitRows(task, axes);
  writer.store("left", flagAddress(task, task.places), isLeft, task.rowMask);
  Mask isFit(text.assign("is_fit", isLeft.text + " == 0"), rowAxis);
  Term scale = writer.load("scales", task.channel, types.getF32Type(), {});
  for (int64_t phase = 0; phase < task.tiling.axes[along].phases; ++phase) {
    task.phases[along] = space.constant(phase);
    task.writeResults({text.let("v", outputs[phase] + " * " + scale.text), bothAxes}, isFit);
  }
  return task.finish("winograd");
}

KernelSource writeWinogradRepair(ConvOp conv) {
  ConvTask task(conv, Tiling::Phases::None);
  KernelWriter &writer = task.writer;
  writer.text.addParameter("left");
  Point tile = task.places;
  unsigned along = winogradAxisOf(conv);
  tile[along] = tile[along].floorDiv(winogradOutputs);
  Term flag = writer.load("left", flagAddress(task, tile), Builder(conv).getI8Type(), {});
  Mask isLeft(writer.text.assign("is_left", writer.expand(flag, rowAxis) + " != 0"), rowAxis);
  writer.text.block(spell("if holds_anywhere({}, None)", isLeft.text()), [&] {
    Term sums = sumDirectly(task, /*isStaged=*/false);
    task.takeExtras();
    task.writeResults(sums, isLeft);
  });
  writer.text.block("else", [&] { task.writeEmptyTotals(); });
  return task.finish("repair");
}

} // namespace faltung::triton
