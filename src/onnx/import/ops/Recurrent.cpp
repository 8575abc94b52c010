// RNN, GRU and LSTM. All steps' inputs are projected at once, and a loop does the rest.
#include "onnx/import/ops/Activations.h"
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Loops.h"
#include "onnx/import/ops/Rules.h"
#include "runtime/Descriptions.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

using States = SmallVector<Tensor, 2>;
using Function = std::function<Tensor(Tensor)>;

/// One direction of a layer.
struct Direction {
  /// Part `gate` of the last axis.
  Tensor part(Tensor gates, int64_t gate, int64_t count = 1) const {
    return node.b.sliceAxis(gates, gates.rank() - 1, gate * size, count * size);
  }
  /// What a state gives to `count` gates.
  Tensor project(Tensor state, int64_t gate, int64_t count) const {
    Tensor rows = node.b.sliceAxis(weight, 0, gate * size, count * size);
    return matmul(state, rows, /*isRightTransposed=*/true) + part(bias, gate, count);
  }

  Node &node;
  int64_t index, size;
  /// Those for the state.
  Tensor weight, bias;
  ArrayRef<Function> activations;
};

struct Cell {
  int64_t gateCount, stateCount;
  ArrayRef<StringRef> activations;
  /// The first state is also the output.
  States (*step)(const Direction &, Tensor inputs, const States &);
};

States plainStep(const Direction &layer, Tensor inputs, const States &states) {
  return {layer.activations[0](inputs + layer.project(states[0], 0, 1))};
}

States gruStep(const Direction &layer, Tensor inputs, const States &states) {
  Tensor hidden = states[0];
  Tensor gates = layer.activations[0](layer.part(inputs, 0, 2) + layer.project(hidden, 0, 2));
  Tensor keep = layer.part(gates, 0), reset = layer.part(gates, 1);
  Tensor recalled = layer.node.flag("linear_before_reset") ? reset * layer.project(hidden, 2, 1)
                                                           : layer.project(reset * hidden, 2, 1);
  return {(1 - keep) * layer.activations[1](layer.part(inputs, 2) + recalled) + keep * hidden};
}

States lstmStep(const Direction &layer, Tensor inputs, const States &states) {
  Node &node = layer.node;
  Tensor gates = inputs + layer.project(states[0], 0, 4), cell = states[1];
  auto gate = [&](int64_t index) {
    Tensor sum = layer.part(gates, index);
    if (node.has(7))
      sum = sum + layer.part(elementAlong(widen(node.floats(7)), 0, layer.index), index) * cell;
    return layer.activations[0](sum);
  };
  Tensor admit = gate(0), keep = node.flag("input_forget") ? 1 - admit : gate(2);
  cell = keep * cell + admit * layer.activations[1](layer.part(gates, 3));
  return {gate(1) * layer.activations[2](cell), cell};
}

/// For all directions. Each takes the next alpha and beta if it has such.
SmallVector<Function> activationsOf(Node &node, const Cell &cell, int64_t directions) {
  SmallVector<StringRef> names = node.texts("activations");
  size_t count = directions * cell.activations.size();
  for (size_t i = 0; !node.has("activations") && i < count; ++i)
    names.push_back(cell.activations[i % cell.activations.size()]);
  if (names.size() < count)
    node.fail("it has " + Twine(names.size()) + " activations, but needs " + Twine(count));
  SmallVector<double> alphas = node.reals("activation_alpha"),
                      betas = node.reals("activation_beta");
  auto next = [](SmallVector<double> &list, std::optional<double> byDefault) {
    if (!byDefault || list.empty())
      return byDefault.value_or(0);
    double first = list.front();
    list.erase(list.begin());
    return first;
  };
  double clip = node.real("clip", 0);
  SmallVector<Function> functions;
  for (auto [index, name] : llvm::enumerate(names)) {
    const Activation *found = findActivation(name);
    if (!found)
      node.fail("the activation '" + runtime::printable(name) + "' is not known");
    // An LSTM's third takes the cell, which is not clipped.
    bool clips = node.has("clip") && index % cell.activations.size() != 2;
    functions.emplace_back(
        [=, alpha = next(alphas, found->alpha), beta = next(betas, found->beta)](Tensor x) {
          return found->apply(clips ? min(max(x, -clip), clip) : x, alpha, beta);
        });
  }
  return functions;
}

/// Gives the last states, and then all outputs. `inputs` is [steps, batch, gates].
Values runDirection(const Cell &cell, const Direction &layer, Tensor inputs, ValueRange initial,
                    Tensor lengths, bool isReversed) {
  TensorBuilder &b = layer.node.b;
  int64_t count = inputs.size(0);
  Values results = buildLoop(layer.node, count, initial, [&](Tensor index, ValueRange current) {
    Tensor time = isReversed ? count - 1 - index : index;
    States before(llvm::map_range(current, [&](Value state) { return Tensor(b, state); }));
    States after = cell.step(layer, rowOf(inputs, time), before);
    Round round{.rows = {lengths ? select(time < lengths, after[0], 0) : after[0]}};
    for (auto [old, next] : llvm::zip_equal(before, after))
      round.state.push_back(lengths ? select(time < lengths, next, old) : next);
    return round;
  });
  // As in ONNX Runtime, an empty sequence does not pass its initial state on.
  for (Value &state : llvm::drop_end(results))
    state = lengths ? select(lengths > 0, Tensor(b, state), 0) : state;
  if (isReversed)
    results.back() = b.reverse(results.back(), {0});
  return results;
}

Values recurrent(Node &node, const Cell &cell) {
  TensorBuilder &b = node.b;
  bool isBatchFirst = node.flag("layout");
  auto swapIfAsked = [&](Tensor x) { return isBatchFirst ? b.moveAxis(x, 0, 1) : x; };
  Tensor x = swapIfAsked(node.floats(0)), weight = node.floats(1), stateWeight = node.floats(2);
  requireRank(node, x, 3);
  StringRef way = node.choice("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = way == "bidirectional" ? 2 : 1, batch = x.size(1);
  int64_t size = node.integer("hidden_size", stateWeight.size(2));
  int64_t gates = productOf({cell.gateCount, size});
  requireShape(node, "W", weight, {directions, gates, x.size(2)});
  requireShape(node, "R", stateWeight, {directions, gates, size});

  auto orZeros = [&](size_t input, StringRef name, ArrayRef<int64_t> shape, bool isState) {
    if (!node.has(input))
      return b.zeros(shape, widened(x.elementType()));
    Tensor given = isState ? swapIfAsked(node.floats(input)) : node.floats(input);
    requireShape(node, name, given, shape);
    return widen(given);
  };
  Tensor biases = orZeros(3, "B", {directions, 2 * gates}, /*isState=*/false), lengths;
  if (node.has(4)) {
    lengths = b.reshape(convert(node.input(4), b.builder.getI64Type()), {batch, 1});
    node.require((lengths >= 0) & (lengths <= x.size(0)), "a length is out of range");
  }
  SmallVector<Function> activations = activationsOf(node, cell, directions);

  SmallVector<SmallVector<Tensor>> parts(cell.stateCount + 1);
  for (int64_t i : llvm::seq(directions)) {
    Tensor bias = elementAlong(biases, 0, i);
    Direction layer{node,
                    i,
                    size,
                    widen(elementAlong(stateWeight, 0, i)),
                    b.sliceAxis(bias, 0, gates, gates),
                    ArrayRef(activations).drop_front(i * cell.activations.size())};
    Tensor inputs = matmul(x, elementAlong(weight, 0, i), /*isRightTransposed=*/true) +
                    b.sliceAxis(bias, 0, 0, gates);
    Values initial;
    for (int64_t state : llvm::seq(cell.stateCount))
      initial.push_back(elementAlong(
          orZeros(5 + state, "an initial state", {directions, batch, size}, /*isState=*/true), 0,
          i));
    Values results =
        runDirection(cell, layer, inputs, initial, lengths, i == 1 || way == "reverse");
    for (auto [all, result] : llvm::zip_equal(parts, results))
      all.push_back(convert({b, result}, x.elementType()));
  }
  Tensor outputs = stack(parts.pop_back_val(), 1);
  Values results{isBatchFirst ? b.moveAxis(outputs, 2, 0) : outputs};
  for (ArrayRef<Tensor> states : parts)
    results.push_back(swapIfAsked(stack(states, 0)));
  return results;
}

} // namespace

void addRecurrent(Rules &rules) {
  rules.add("RNN", [](Node &node) { return recurrent(node, {1, 1, {"Tanh"}, plainStep}); });
  rules.add("GRU",
            [](Node &node) { return recurrent(node, {3, 1, {"Sigmoid", "Tanh"}, gruStep}); });
  rules.add("LSTM", [](Node &node) {
    return recurrent(node, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstmStep});
  });
}

} // namespace faltung::onnx::reading
