#include "targets/triton/kernels/LoopKernels.h"

#include "kernel/fusion/Overwrites.h"
#include "support/Integers.h"
#include "targets/triton/kernels/Elements.h"
#include "targets/triton/planning/LoopPlans.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

Points spread(KernelWriter &writer, ArrayRef<int64_t> extents, const MapPlan &plan) {
  Indices &indices = writer.indices;
  writer.rows = BlockSize::of(plan.tileRows);
  writer.columns = BlockSize::of(plan.tileColumns);
  auto takeLanes = [&](StringRef stem, Axes axis, const BlockSize &size, int64_t extent) {
    std::string block = indices.takeFromProgram(stem.str() + "_block", size.count(extent));
    return indices.addLanes(stem, axis, size, block, extent);
  };
  Lanes column = takeLanes("column", columnAxis, writer.columns, plan.columns);
  Lanes row = takeLanes("row", rowAxis, writer.rows, plan.rows);
  AffineExpr position = row.index * plan.columns + column.index;
  return {indices.space.delinearize(position, extents), position, row.mask & column.mask,
          divideUp(plan.rows, plan.tileRows) * divideUp(plan.columns, plan.tileColumns)};
}

} // namespace

Points spreadPoints(KernelWriter &writer, ArrayRef<int64_t> extents, Region &region) {
  return spread(writer, extents, planMap(productOf(extents), region));
}

Launch writeMap(MapOp map) {
  KernelWriter writer(map.getContext());
  writer.text.addParameter("out");
  writer.takeTensors(readsOf(&map.getBody()));
  Points points = spreadPoints(writer, map.getType().getShape(), map.getBody());
  writer.store("out", points.position, writer.evaluate(map.getBody(), points.indices), points.mask);
  return {writer.text.finish("map"), points.programs};
}

Launch writeReduce(ReduceOp reduce) {
  ReducePlan plan = planReduce(reduce);
  KernelWriter writer(reduce.getContext());
  KernelText &text = writer.text;
  Indices &indices = writer.indices;
  writer.rows = BlockSize::of(plan.tileResults);
  writer.columns = BlockSize::of(plan.tileTerms);
  int64_t results = productOf(reduce.getShape()), terms = productOf(reduce.getExtents());

  std::string block = indices.takeFromProgram("block", writer.rows.count(results));
  AffineExpr piece = indices.takeFromProgram("piece", plan.pieces);
  Lanes result = indices.addLanes("result", rowAxis, writer.rows, block, results);

  struct Output {
    Combiner combiner;
    std::string pointer, totals;
  };
  SmallVector<Output> outputs;
  for (auto [kind, type] : llvm::zip_equal(reduce.getCombiners(), reduce.getResultTypes())) {
    Combiner combiner{kind, getElementTypeOrSelf(type)};
    outputs.push_back({combiner, text.freshName("out"),
                       text.assign("totals", writer.expand({combiner.identity()}))});
    text.addParameter(outputs.back().pointer);
  }
  writer.takeTensors(readsOf(&reduce.getBody()));

  std::string counter = text.freshName("step");
  text.block(spell("for {} in range({})", counter, plan.steps), [&] {
    AffineExpr step = piece * plan.steps + indices.addCounter(counter, plan.steps);
    Lanes term =
        indices.addLanes("term", columnAxis, writer.columns, indices.materialize(step).text, terms,
                         plan.pieces * plan.steps * plan.tileTerms);
    SmallVector<AffineExpr> point =
        indicesFromLoops(reduce.getContext(), reduce.getBody().getNumArguments(), plan.termLoops,
                         indices.space.delinearize(term.index, extentsOf(plan.termLoops)));
    llvm::copy(indices.space.delinearize(result.index, reduce.getShape()), point.begin());
    for (auto [output, value] : llvm::zip_equal(outputs, writer.run(reduce.getBody(), point))) {
      std::string admitted = output.combiner.admit(writer.termOf(value), term.mask);
      text.line(output.totals + " = " + output.combiner.combine(output.totals, admitted));
    }
  });
  for (const Output &output : outputs)
    writer.store(output.pointer, piece * results + result.index,
                 {output.combiner.fold(output.totals, columnAxis), rowAxis}, result.mask);
  return {text.finish("reduce"), divideUp(results, plan.tileResults) * plan.pieces};
}

Launch writeUpdate(UpdateOp update) {
  KernelWriter writer(update.getContext());
  Region &body = update.getBody();
  SmallVector<Term> buffers;
  for (size_t count = update.getNumResults(); count > 0; --count) {
    buffers.push_back({writer.text.freshName("out")});
    writer.text.addParameter(buffers.back().text);
  }
  writer.takeTensors(readsOf(&body));
  int64_t size = productOf(update.getGrid());
  bool isSlice = static_cast<bool>(findSliceStore(update));
  // A point may load what it has stored. That needs no barrier if it is the lane of one thread.
  constexpr int64_t warpSize = 32;
  MapPlan plan = isSlice ? planMap(size, body) : MapPlan{size, 1, warpSize, 1};
  Points points = spread(writer, update.getGrid(), plan);
  writer.run(body, points.indices, points.mask, buffers);
  return {writer.text.finish("update"), points.programs, isSlice ? 4 : 1};
}

} // namespace faltung::triton
