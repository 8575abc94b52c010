// A sequence is a tuple while the model is imported, and is gone afterwards. Exporters use them for
// Python's lists.
#include "onnx/import/ops/Sequences.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "onnx/import/ops/Slicing.h"
#include "stablehlo/ops/ControlFlowOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

constexpr int64_t maxLength = 1 << 12;

void requireRoom(const Node &node, int64_t length) {
  if (length > maxLength)
    node.fail("a sequence may have at most " + Twine(maxLength) + " tensors");
}

Value sequenceOf(Node &node, ValueRange tensors) {
  requireRoom(node, std::ssize(tensors));
  return node.b.create({.name = "stablehlo.tuple", .operands = tensors});
}

Values tensorsOf(Node &node) {
  auto tuple = node.anyInput(0).getDefiningOp<TupleOp>();
  if (!tuple)
    node.fail("input 0 is not a sequence");
  return tuple.getVal();
}

/// By default the last of `count` places.
int64_t positionOf(Node &node, size_t input, int64_t length, int64_t count) {
  int64_t given = node.has(input) ? node.knownInteger(input) : count - 1;
  if (given < -length || given >= count)
    node.fail("the position is " + Twine(given) + ", but there are " + Twine(length) + " tensors");
  return given < 0 ? given + length : given;
}

Value at(Node &node) {
  Values tensors = tensorsOf(node);
  return tensors[positionOf(node, 1, std::ssize(tensors), std::ssize(tensors))];
}

Value insert(Node &node) {
  Values tensors = tensorsOf(node);
  int64_t position = positionOf(node, 2, std::ssize(tensors), std::ssize(tensors) + 1);
  tensors.insert(tensors.begin() + position, node.input(1));
  return sequenceOf(node, tensors);
}

Value erase(Node &node) {
  Values tensors = tensorsOf(node);
  tensors.erase(tensors.begin() + positionOf(node, 1, std::ssize(tensors), std::ssize(tensors)));
  return sequenceOf(node, tensors);
}

Value split(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  Shape sizes = node.has(1) ? node.knownIntegers(1) : Shape{1};
  if (!node.has(1) || node.input(1).rank() == 0) {
    int64_t size = sizes.pop_back_val();
    if (size < 1)
      node.fail("split is " + Twine(size));
    requireRoom(node, x.size(axis) / size);
    for (int64_t rest = x.size(axis); rest > 0; rest -= size)
      sizes.push_back(std::min(size, rest));
  }
  Values parts = splitInto(node, x, axis, sizes);
  if (!node.flag("keepdims", true) && !node.has(1))
    for (Value &part : parts)
      part = node.b.reshapeAxes(part, axis, 1, {});
  return sequenceOf(node, parts);
}

Tensor concatenate(Node &node) {
  SmallVector<Tensor> parts;
  for (Value part : tensorsOf(node))
    parts.emplace_back(node.b, part);
  if (parts.empty())
    node.fail("the sequence is empty");
  bool addsAxis = node.flag("new_axis");
  int64_t axis = axisOf(node, node.integer("axis"), parts.front().rank() + addsAxis);
  return addsAxis ? stack(parts, axis) : node.b.concatenate(tensorsOf(node), axis);
}

/// An input that is a tensor goes to every call of the body.
Values mapSequences(Node &node) {
  size_t length = tensorsOf(node).size();
  SmallVector<Values> calls(length), results(node.outputCount());
  for (size_t input : llvm::seq(node.inputCount())) {
    Value given = node.anyInput(input);
    auto tuple = given.getDefiningOp<TupleOp>();
    if (tuple && tuple.getVal().size() != length)
      node.fail("its sequences differ in length");
    for (auto [index, arguments] : llvm::enumerate(calls))
      arguments.push_back(tuple ? tuple.getVal()[index] : given);
  }
  node.ignore("body");
  for (const Values &arguments : calls) {
    Values outputs = node.importGraph("body", arguments);
    if (outputs.size() != results.size() ||
        !llvm::all_of(ValueRange(outputs).getTypes(), llvm::IsaPred<RankedTensorType>))
      node.fail("its body must give a tensor for each of its outputs");
    for (auto [all, output] : llvm::zip_equal(results, outputs))
      all.push_back(output);
  }
  return llvm::map_to_vector(results, [&](const Values &all) { return sequenceOf(node, all); });
}

} // namespace

Values flattenSequences(ValueRange values) {
  Values tensors;
  for (Value value : values)
    if (auto tuple = value.getDefiningOp<TupleOp>())
      llvm::append_range(tensors, tuple.getVal());
    else
      tensors.push_back(value);
  return tensors;
}

Values restoreSequences(Node &node, ValueRange tensors, TypeRange types) {
  Values values;
  for (Type type : types) {
    auto tuple = dyn_cast<TupleType>(type);
    size_t count = tuple ? tuple.size() : 1;
    values.push_back(tuple ? sequenceOf(node, tensors.take_front(count)) : tensors.front());
    tensors = tensors.drop_front(count);
  }
  return values;
}

void addSequences(Rules &rules) {
  rules.add("ConcatFromSequence", concatenate);
  rules.add("SequenceAt", at);
  rules.add("SequenceConstruct", [](Node &node) { return sequenceOf(node, node.inputsFrom(0)); });
  rules.add("SequenceEmpty", [](Node &node) {
    node.ignore("dtype");
    return sequenceOf(node, {});
  });
  rules.add("SequenceErase", erase);
  rules.add("SequenceInsert", insert);
  rules.add("SequenceLength", [](Node &node) {
    return node.b.full(tensorsOf(node).size(), {}, node.b.builder.getI64Type());
  });
  rules.add("SequenceMap", mapSequences);
  rules.add("SplitToSequence", split);
}

} // namespace faltung::onnx::reading
