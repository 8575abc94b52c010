#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Loops.h"
#include "onnx/import/ops/Rules.h"
#include "onnx/import/ops/Sequences.h"
#include "stablehlo/ops/ControlFlowOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

constexpr int64_t maxUnrolledRounds = 4096;

Tensor scalarOf(Node &node, Value value, Type element) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || type.getElementType() != element || type.getNumElements() != 1)
    node.fail(describe(value.getType()) + " stands where one " + describe(element) + " must");
  return node.b.reshape(value, {});
}

Tensor conditionOf(Node &node, Value value) {
  return scalarOf(node, value, node.b.builder.getI1Type());
}

/// Only the branch that is taken has to suit the shapes, if it is known which that is.
Values branch(Node &node) {
  TensorBuilder &b = node.b;
  constexpr StringLiteral names[] = {"then_branch", "else_branch"};
  Tensor condition = conditionOf(node, node.input(0));
  if (std::shared_ptr<const Numbers> known = node.ifKnown(condition)) {
    node.ignore(names[known->front() != 0]);
    return node.importGraph(names[known->front() == 0], {});
  }

  OperationState state(b.loc, IfOp::getOperationName(), condition, {});
  Tensor truth = fullLike(condition, 1);
  Values results[2];
  SmallVector<Check> checks[2];
  for (int side : {0, 1}) {
    OpBuilder::InsertionGuard guard(b.builder);
    b.builder.createBlock(state.addRegion());
    checks[side] = node.collectChecks([&] { results[side] = node.importGraph(names[side], {}); });
  }
  if (results[0].size() != results[1].size())
    node.fail("its branches differ in the number of their outputs");
  for (auto [one, other] : llvm::zip_equal(results[0], results[1]))
    if (one.getType() != other.getType())
      node.fail("its branches give " + describe(one.getType()) + " and " +
                describe(other.getType()) + ", and which is taken depends on the data");
  SmallVector<Type> types(ValueRange(results[0]).getTypes());
  for (Values &ofSide : results)
    ofSide = flattenSequences(ofSide);
  size_t count = results[0].size();

  for (int side : {0, 1})
    for (const Check &check : checks[side]) {
      results[side].push_back(check.holds);
      results[1 - side].push_back(truth);
    }
  for (int side : {0, 1}) {
    OpBuilder::InsertionGuard guard(b.builder);
    b.builder.setInsertionPointToEnd(&state.regions[side]->front());
    ReturnOp::create(b.builder, b.loc, results[side]);
  }
  state.addTypes(ValueRange(results[0]).getTypes());
  ValueRange all = b.builder.create(state)->getResults();
  for (auto [check, held] :
       llvm::zip_equal(llvm::concat<Check>(checks[0], checks[1]), all.drop_front(count)))
    node.require({held, check.message, check.kind});
  return restoreSequences(node, all.take_front(count), types);
}

Round divideOutputs(const Node &node, ValueRange outputs, size_t stateCount) {
  if (outputs.size() < stateCount)
    node.fail("its body has too few outputs");
  return {outputs.take_front(stateCount), outputs.drop_front(stateCount), {}};
}

struct Unrolled {
  Values results;
  int64_t roundCount;
};

/// For a body whose shapes or slices depend on the round. Nothing if the rounds are not known.
std::optional<Unrolled> unroll(Node &node, Number count, Tensor goesOn, Values state,
                               LoopBody body) {
  SmallVector<SmallVector<Tensor>> rows;
  int64_t index = 0;
  for (; index < count; ++index) {
    std::shared_ptr<const Numbers> known = goesOn ? node.ifKnown(goesOn) : nullptr;
    if (goesOn && !known)
      return std::nullopt;
    if (goesOn && known->front() == 0)
      break;
    if (index == maxUnrolledRounds)
      node.fail("its shapes or its end must be worked out round by round, but it has more than " +
                Twine(maxUnrolledRounds) + " rounds");
    Round round = body(node.b.full(index, {}, node.b.builder.getI64Type()), state);
    state = round.state;
    goesOn = round.goesOn;
    rows.resize(round.rows.size());
    for (auto [all, row] : llvm::zip_equal(rows, round.rows)) {
      if (!isa<RankedTensorType>(row.getType()))
        node.fail("a scan output is a sequence");
      all.emplace_back(node.b, row);
    }
  }
  for (ArrayRef<Tensor> all : rows)
    state.push_back(stack(all, 0));
  return Unrolled{state, index};
}

Values loop(Node &node) {
  TensorBuilder &b = node.b;
  Tensor count = node.has(0) ? scalarOf(node, node.input(0), b.builder.getI64Type()) : Tensor();
  Tensor starts = node.has(1) ? conditionOf(node, node.input(1)) : Tensor();
  Values state;
  for (size_t index = 2; index < node.inputCount(); ++index)
    state.push_back(node.anyInput(index));
  auto body = [&](Tensor index, ValueRange current) {
    // Within the body the condition always holds.
    Values arguments{index, b.full(1, {}, b.builder.getI1Type())};
    llvm::append_range(arguments, current);
    Round round = divideOutputs(node, node.importGraph("body", arguments), current.size() + 1);
    round.goesOn = conditionOf(node, round.state.front());
    round.state.erase(round.state.begin());
    return round;
  };

  std::shared_ptr<const Numbers> known = count ? node.ifKnown(count) : nullptr;
  if (count && !known)
    return buildLoop(node, count, starts, state, body);
  Values results;
  if (node.tentatively([&] { results = buildLoop(node, count, starts, state, body); }))
    return results;

  std::optional<Unrolled> unrolled;
  SmallVector<Check> checks = node.collectChecks(
      [&] { unrolled = unroll(node, known ? known->front() : unbounded, starts, state, body); });
  // This fails again, and now says why.
  if (!unrolled)
    return buildLoop(node, count, starts, state, body);
  // Perhaps only the number of rounds was missing, as where a condition watches a counter.
  auto counted = [&](Tensor index, ValueRange current) {
    Round round = body(index, current);
    round.goesOn = {};
    return round;
  };
  if (node.tentatively([&] { results = buildLoop(node, unrolled->roundCount, state, counted); }))
    return results;
  for (const Check &check : checks)
    node.require(check);
  return unrolled->results;
}

/// The axes and directions of a scan's inputs or outputs.
struct Scanned {
  Shape axes, directions;

  int64_t axis(Node &node, size_t index, int64_t rank) const {
    return axisOf(node, entry(node, axes, index), rank);
  }
  Tensor inOrder(Node &node, size_t index, Tensor rows) const {
    return entry(node, directions, index) != 0 ? node.b.reverse(rows, {0}) : rows;
  }
  static int64_t entry(Node &node, ArrayRef<int64_t> list, size_t index) {
    if (!list.empty() && index >= list.size())
      node.fail("a list of axes or directions is too short");
    return list.empty() ? 0 : list[index];
  }
};

Values scanOnce(Node &node, ValueRange given, const Scanned &from, const Scanned &to) {
  TensorBuilder &b = node.b;
  int64_t scannedCount = node.integer("num_scan_inputs");
  if (scannedCount < 1 || scannedCount > std::ssize(given))
    node.fail("num_scan_inputs is " + Twine(scannedCount));
  SmallVector<Tensor> scanned;
  for (auto [index, value] : llvm::enumerate(given.take_back(scannedCount))) {
    Tensor x(b, value);
    scanned.push_back(
        from.inOrder(node, index, b.moveAxis(x, from.axis(node, index, x.rank()), 0)));
    if (scanned.back().size(0) != scanned.front().size(0))
      node.fail("its scanned inputs differ in length");
  }
  ValueRange state = given.drop_back(scannedCount);
  Values results =
      buildLoop(node, scanned[0].size(0), state, [&](Tensor index, ValueRange current) {
        Values arguments(current);
        for (Tensor x : scanned)
          arguments.push_back(rowOf(x, index));
        return divideOutputs(node, node.importGraph("body", arguments), current.size());
      });
  for (auto [index, result] : llvm::enumerate(llvm::drop_begin(results, state.size()))) {
    Tensor rows = to.inOrder(node, index, {b, result});
    result = b.moveAxis(rows, 0, to.axis(node, index, rows.rank()));
  }
  return results;
}

Values scan(Node &node) {
  if (node.opset >= 9)
    return scanOnce(node, node.inputsFrom(0),
                    {node.integers("scan_input_axes"), node.integers("scan_input_directions")},
                    {node.integers("scan_output_axes"), node.integers("scan_output_directions")});
  // In opset 8 everything has a batch as its first axis.
  if (node.has(0))
    node.fail("sequence_lens is not supported");
  Values given = node.inputsFrom(1);
  int64_t batch = node.input(1).size(0);
  return buildLoop(node, batch, {}, [&](Tensor index, ValueRange) -> Round {
    Values ofExample;
    for (Value value : given) {
      if (Tensor(node.b, value).size(0) != batch)
        node.fail("its inputs differ in the size of their batch");
      ofExample.push_back(rowOf({node.b, value}, index));
    }
    return {.rows = scanOnce(node, ofExample, {{}, node.integers("directions")}, {})};
  });
}

} // namespace

void addControlFlow(Rules &rules) {
  rules.add("If", branch);
  rules.add("Loop", loop);
  rules.add("Scan", scan);
}

} // namespace faltung::onnx::reading
