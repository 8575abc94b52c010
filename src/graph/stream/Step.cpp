#include "graph/stream/Step.h"

#include "graph/MergeChunks.h"
#include "graph/stream/FoldIndices.h"
#include "graph/stream/Lengths.h"
#include "stablehlo/EntryAttributes.h"
#include "stablehlo/building/Formulas.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool isCheck(func::FuncOp entry, unsigned result) {
  return static_cast<bool>(entry.getResultAttr(result, checkAttribute));
}

/// A check may be a total, since it fails as soon as one step's share of it does.
LogicalResult checkResults(func::FuncOp entry, const Flow &flow) {
  for (OpOperand &result : entry.front().getTerminator()->getOpOperands()) {
    auto found = flow.trackOf.find(result.get());
    const Track *track = found == flow.trackOf.end() ? nullptr : &flow.tracks[found->second];
    if (isCheck(entry, result.getOperandNumber())
            ? !track || combinerOf(result.get().getDefiningOp()) == "and"
            : track && !track->isTotal() && track->axis.runs == 1)
      continue;
    return emitError(result.get().getLoc())
           << (track && track->isTotal() ? "reduce needs all of the axis for result " : "result ")
           << result.getOperandNumber()
           << (track && track->isTotal() ? "" : " has no dimension that grows with the input")
           << ", so the model cannot be a stream";
  }
  return success();
}

class StepBuilder {
public:
  StepBuilder(func::FuncOp entry, const Stages &stages, const Schedule &schedule)
      : entry(entry), stages(stages), schedule(schedule), flow(*schedule.flow), layouts(entry),
        wholes(entry, stages), b(wholes.builder, entry.getLoc()) {}

  FailureOr<StepLayout> run() {
    for (const Stage &stage : stages.all())
      if (stage.op->getNumResults() == 0 || !flow.trackOf.contains(stage.op->getResult(0)))
        wholes.compute(stage);
    Slabs slabs(b, schedule, layouts, wholes);
    Type scalar = RankedTensorType::get({}, b.builder.getI64Type());
    Value number = addArgument(scalar);
    FailureOr<Lengths> lengths = buildLengths(flow, {b, addArgument(scalar)});
    if (failed(lengths))
      return failure();
    auto state = llvm::map_to_vector(slabs.historyTypes(), [&](Type type) {
      return addArgument(type, {{stateAttributeName, b.builder.getUnitAttr()}});
    });

    slabs.startStep(number, state, lengths->ofNodes);
    const Track &first = flow.tracks.front();
    Value input = first.values.front();
    input.setType(tensorTypeOf(input).clone(first.axis.resized(input, schedule.timings[0].slab)));
    computed[input] = input;
    slabs.give(0, slabs.formOf(0, input).keep(b, input));
    for (auto [index, track] : llvm::drop_begin(llvm::enumerate(flow.tracks)))
      for (auto [value, slab] : llvm::zip_equal(track.values, slabs.compute(index)))
        computed[value] = track.isTotal() ? slab : slabs.formOf(index, value).restore(b, slab);
    return finish(*lengths, slabs.finishStep());
  }

private:
  Value addArgument(Type type, ArrayRef<NamedAttribute> attributes = {}) {
    (void)entry.insertArgument(entry.getNumArguments(), type,
                               b.builder.getDictionaryAttr(attributes), entry.getLoc());
    return entry.getArguments().back();
  }

  StreamPort portOf(size_t track) const {
    const Timing &timing = schedule.timings[track];
    return {flow.tracks[track].axis.dimension, timing.slab, timing.rows().begin};
  }

  StepLayout finish(const Lengths &lengths, ArrayRef<Value> state) {
    b.loc = entry.getLoc();
    StepLayout layout{.input = portOf(0), .stateCount = state.size()};
    SmallVector<Value> results, sizes;
    SmallVector<DictionaryAttr> attributes;
    for (auto [index, old] : llvm::enumerate(entry.front().getTerminator()->getOperands())) {
      results.push_back(computed.contains(old) ? computed.at(old) : wholes.get(old));
      attributes.push_back(entry.getResultAttrDict(index));
      if (!isCheck(entry, index)) {
        layout.results.push_back(portOf(flow.trackOf.at(old)));
        sizes.push_back(b.reshape(select(lengths.isTaken, lengths.ofTracks.at(old), -1), {1}));
      }
    }
    SmallVector<Value> added{sizes.empty() ? b.zeros({0}, b.builder.getI64Type())
                                           : b.concatenate(sizes, 0)};
    llvm::append_range(added, state);
    results.insert(results.begin() + sizes.size(), added.begin(), added.end());
    attributes.insert(attributes.begin() + sizes.size(), added.size(), DictionaryAttr());
    wholes.finish(results);
    entry.setType(b.builder.getFunctionType(entry.front().getArgumentTypes(), ValueRange(results)));
    entry.setAllResultAttrs(attributes);
    return layout;
  }

  func::FuncOp entry;
  const Stages &stages;
  const Schedule &schedule;
  const Flow &flow;
  Layouts layouts;
  Wholes wholes;
  TensorBuilder b;
  DenseMap<Value, Value> computed;
};

} // namespace

FailureOr<StepLayout> makeStep(func::FuncOp entry, unsigned input, int64_t dimension,
                               int64_t leastSlab) {
  Value streamed = input < entry.getNumArguments() ? entry.getArgument(input) : Value();
  if (!streamed || dimension < 0 || dimension >= std::ssize(shapeOf(streamed)) ||
      isWeightArgument(cast<BlockArgument>(streamed)))
    return emitError(entry.getLoc())
           << "argument " << input << " is not an input with a dimension " << dimension;
  // A single row could be one that is broadcast.
  if (shapeOf(streamed)[dimension] < 2 || bytesOf(streamed) == 0)
    return emitError(entry.getLoc())
           << "the example " << describe(streamed.getType()) << " is too short in dimension "
           << dimension << " to show how the model treats it; give one of a usual length";

  foldIndices(entry);
  mergeAllChunks(entry);
  Stages stages(entry);
  Cones cones(stages, /*isOpen=*/true);
  FailureOr<Flow> flow = findOpenFlow(cones, streamed, {dimension});
  if (failed(flow) || failed(checkResults(entry, *flow)))
    return failure();
  int64_t periods = divideUp(std::max<int64_t>(leastSlab, 1), flow->period);
  Schedule schedule = makeSchedule(std::make_shared<Flow>(std::move(*flow)), periods);
  return StepBuilder(entry, stages, schedule).run();
}

} // namespace faltung::graph
