#include "graph/stream/Costs.h"

#include "stablehlo/Convolution.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

// Only the order of plans depends on these, so their magnitudes are enough.
constexpr double timePerByte = 30;
constexpr double timePerFileByte = 300;
/// Each stretch of a tensor that a step touches costs as much as so many more bytes.
constexpr int64_t bytesPerStretch = 128, fileBytesPerStretch = 1 << 17;
/// The system maps a file's pages many at a time, however few a step asks for.
constexpr int64_t leastFileBytes = 1 << 19;
/// Starting a kernel, and waiting for its last task.
constexpr double timePerKernel = 1e7;
/// Each step reads a filter anew, and in its prepared form, which is larger.
constexpr double timePerFilterByte = 100;
/// Fast convolutions share the rows between the windows of about so many results.
constexpr int64_t tileRows = 4;

double real(int64_t count) { return static_cast<double>(count); }

double arithmeticOf(Operation *op) {
  double terms = 0;
  if (auto convolution = dyn_cast<ConvolutionOp>(op)) {
    Convolution conv = Convolution::of(convolution);
    terms = real(shapeOf(op->getOperand(1))[conv.filter.inputFeature]);
    for (const WindowAxis &axis : conv.window)
      terms *= real(divideUp(axis.size, axis.inputDilation));
  } else if (auto dot = dyn_cast<DotGeneralOp>(op)) {
    terms = 1;
    for (int64_t dimension : dot.getDotDimensionNumbers().getLhsContractingDimensions())
      terms *= real(shapeOf(dot.getLhs())[dimension]);
  } else if (isa<DotOp>(op)) {
    terms = real(shapeOf(op->getOperand(0)).back());
  }
  return terms == 0 ? 0 : 2 * terms * real(productOf(shapeOf(op->getResult(0))));
}

/// How much more a row of a convolution takes in a slab of so many.
double penaltyOf(const Cone::Node &core, int64_t rows) {
  if (!core.value.getDefiningOp<ConvolutionOp>())
    return 1;
  const WindowAxis &window = core.parts.front().reach.window;
  if (window.stride > 1 || window.inputDilation > 1 || window.size == 1)
    return 1;
  double shared = real(window.size - 1);
  return (1 + shared * real(divideUp(rows, tileRows)) / real(rows)) / (1 + shared / tileRows);
}

int64_t bytesOf(ValueRange values) {
  return llvm::sum_of(llvm::map_range(values, [](Value v) { return graph::bytesOf(v); }));
}

int64_t bytesOfRows(Value tensor, int64_t length, int64_t rows) {
  return std::min(productOf({graph::bytesOf(tensor) / length, rows}), int64_t{1} << 48);
}

/// What a stage's inlined values take while it runs.
class Scratch {
public:
  Scratch(const Stages &stages, const BackEnd &backEnd) : stages(stages), fuses(backEnd.fuses) {}

  void add(Value value, int64_t size) {
    unfused += stages.resistsFusion(value) ? size : 0;
    largest = std::max(largest, size);
  }
  /// Without fusion, an op's operand and its result are there at once.
  int64_t bytes() const { return unfused + (fuses ? 0 : 2 * largest); }

private:
  const Stages &stages;
  bool fuses;
  int64_t unfused = 0, largest = 0;
};

} // namespace

int64_t bytesOf(const Track &track, int64_t rows) {
  int64_t bytes = 0;
  for (Value value : track.values)
    bytes += track.isTotal() ? bytesOf(value) : bytesOfRows(value, track.length, rows);
  return bytes;
}

Costs::Costs(const Stages &stages, const Layouts &layouts, const BackEnd &backEnd)
    : stages(stages), layouts(layouts), backEnd(backEnd) {
  for (const Stage &stage : stages.all()) {
    Scratch scratch(stages, backEnd);
    double time = arithmeticOf(stage.op) +
                  timePerByte * real(bytesOf(stage.op->getResults()) + bytesOf(stage.inputs));
    for (Value value : stage.inlined) {
      scratch.add(value, bytesOf(value));
      time += arithmeticOf(value.getDefiningOp());
    }
    int64_t nested = 0;
    for (Region &region : stage.op->getRegions())
      region.walk([&](Operation *op) { nested = std::max(nested, bytesOf(op->getResults())); });
    int64_t copies = 0;
    if (backEnd.copiesEnds)
      for (Value x :
           llvm::concat<Value>(ValueRange(stage.inputs), ValueRange(stage.op->getResults())))
        copies += isa<BlockArgument>(x) || stages.isResult(x) ? bytesOf(x) : 0;
    wholes.push_back({scratch.bytes() + nested + copies, time + timePerKernel});
  }
}

bool Costs::isCheapToRepeat(size_t index) const {
  int64_t bytes = bytesOf(stages[index].op->getResults());
  return 2 * bytesOf(stages[index].inputs) <= bytes &&
         wholes[index].time < timePerFileByte * real(bytes) + timePerKernel;
}

double Costs::timeOf(const Schedule &schedule, size_t index) const {
  const Track &track = schedule.flow->tracks[index];
  const Timing &timing = schedule.timings[index];
  int64_t copied = timing.hasRing() ? timing.slab : timing.history;
  if (track.escapes)
    copied += schedule.isAligned(index) && !track.overwrites ? timing.slab / 4 : timing.slab;
  double carrying = 2 * timePerByte * real(bytesOf(track, copied));
  if (!track.cone)
    return real(schedule.steps) * carrying;

  const Cone::Node &core = track.cone->nodes[track.cone->core];
  double step = (wholes[*stages.producerOf(track.values.front())].time - timePerKernel) *
                    real(timing.slab) / real(track.length) *
                    penaltyOf(core, core.rate.of(timing.slab)) +
                timePerKernel;
  if (Operation *op = core.value.getDefiningOp(); isa<ConvolutionOp, DotGeneralOp>(op))
    step += stages.isWeight(op->getOperand(1))
                ? timePerFilterByte * real(bytesOf(op->getOperand(1)))
                : 0;
  int64_t steps =
      schedule.skipsIdleSteps(index) ? timing.activeSteps(track.length).size() : schedule.steps;
  return real(steps) * step + real(schedule.steps) * carrying;
}

int64_t Costs::scratchOf(const Track &track, const Timing &timing) const {
  if (!track.cone || wholes[*stages.producerOf(track.values.front())].bytes == 0)
    return 0;
  Scratch scratch(stages, backEnd);
  // Not the hull of a node's pieces: those of a tensor that wraps around are far apart.
  ArrayRef<Cone::Node> nodes = track.cone->nodes;
  SmallVector<int64_t, 32> rows(nodes.size());
  rows.back() = timing.slab;
  for (size_t index = nodes.size(); index-- > 0;) {
    for (const Cone::Part &part : nodes[index].parts)
      rows[part.node] = std::max(rows[part.node], part.reach.of({0, rows[index]}).size());
    if (index + 1 < nodes.size())
      scratch.add(nodes[index].value,
                  bytesOfRows(nodes[index].value, nodes[index].length, rows[index]));
  }
  return scratch.bytes();
}

Cost Costs::ofLoop(const Schedule &schedule, const DenseSet<Value> &inFile) const {
  ArrayRef<Track> tracks = schedule.flow->tracks;
  Cost cost;
  SmallVector<int64_t> freed(tracks.size());
  llvm::SmallDenseSet<Value> outside;
  int64_t slabs = 0, mostSlabs = 0;
  auto useWhole = [&](Value tensor, Axis axis, int64_t rows) {
    double stretches =
        real(schedule.steps) * real(layouts.channelsLast(tensor, axis).countStretches(tensor));
    if (!inFile.contains(tensor)) {
      cost.time += timePerByte * bytesPerStretch * stretches;
      return;
    }
    cost.time += timePerFileByte * (real(bytesOf(tensor)) + fileBytesPerStretch * stretches);
    cost.bytes += std::max(bytesOfRows(tensor, axis.lengthIn(tensor), 2 * rows), leastFileBytes);
  };
  for (auto [index, track, timing] : llvm::enumerate(tracks, schedule.timings)) {
    int64_t slab = bytesOf(track, timing.slab);
    cost.time += timeOf(schedule, index);
    cost.bytes += timing.history > 0 ? bytesOf(track, timing.carried()) : 0;
    mostSlabs = std::max(mostSlabs, slabs + slab + scratchOf(track, timing));
    if (!timing.hasRing() || track.overwrites) {
      slabs += slab;
      freed[track.overwrites ? tracks.size() - 1 : track.lastReader] += slab;
    }
    slabs -= freed[index];
    if (!track.cone)
      continue;
    for (Value whole : track.cone->wholes)
      if (stages.isInlined(whole) && !stages.isWeight(whole) && outside.insert(whole).second)
        cost.bytes += bytesOf(whole);
    for (Value value : track.values)
      if (track.escapes && !track.isTotal())
        useWhole(value, track.axis, timing.slab);
    for (const Cone::Node &node : track.cone->nodes)
      if (node.kind == Cone::Kind::Leaf && !schedule.flow->trackOf.contains(node.value) &&
          outside.insert(node.value).second)
        useWhole(node.value, node.axis, node.rate.of(timing.slab) + 1);
  }
  cost.bytes += mostSlabs;
  return cost;
}

} // namespace faltung::graph
