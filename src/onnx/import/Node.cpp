#include "onnx/import/Node.h"

#include "onnx/import/Importer.h"
#include "runtime/Descriptions.h"

#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace faltung::stablehlo;
using faltung::runtime::printable;

namespace faltung::onnx::reading {

Node::Node(Importer &importer, const BoundNode &bound)
    : b(importer.b), opset(bound.scope.opset), importer(importer), bound(bound) {}

size_t Node::inputCount() const { return bound.inputs.size(); }
size_t Node::outputCount() const { return bound.node.output_size(); }

bool Node::has(size_t input) {
  askedInputs = std::max(askedInputs, input + 1);
  return input < inputCount() && !bound.inputs[input].isAbsent;
}

bool Node::wants(size_t output) const {
  return output < outputCount() && !bound.node.output(static_cast<int>(output)).empty();
}

Value Node::anyInput(size_t index) {
  if (!has(index))
    fail("input " + Twine(index) + " is missing");
  const Named &named = bound.inputs[index];
  return named.stored ? importer.weights.valueOf(b, *named.stored) : named.value;
}

Tensor Node::input(size_t index) {
  Value value = anyInput(index);
  if (!isa<RankedTensorType>(value.getType()))
    fail("input " + Twine(index) + " is a sequence, but must be a tensor");
  return {b, value};
}

Tensor Node::floats(size_t index) {
  Tensor x = input(index);
  requireFloats("input " + std::to_string(index), x);
  return x;
}

Values Node::inputsFrom(size_t first) {
  Values values;
  for (size_t index = first; index < inputCount(); ++index)
    values.push_back(input(index));
  return values;
}

Numbers Node::knownNumbers(size_t index) {
  Tensor x = input(index);
  if (std::shared_ptr<const Numbers> numbers = importer.evaluator.evaluate(x))
    return *numbers;
  std::string subject = "its input '" + printable(bound.node.input(static_cast<int>(index))) +
                        "' must be known when the model is compiled, but ";
  if (importer.evaluator.sourceOf(x) == Evaluator::Source::Inputs)
    fail(subject + "it depends on the values of the model's inputs or on a loop");
  fail(subject + "it comes from a tensor of more than " + Twine(maxKnownElements) +
       " elements, or from an op that Faltung does not work shapes out with");
}

Number Node::knownNumber(size_t index) {
  Numbers numbers = knownNumbers(index);
  if (numbers.size() != 1)
    fail("input " + Twine(index) + " has " + Twine(numbers.size()) + " elements, and not one");
  return numbers.front();
}

static int64_t integerOf(const Node &node, size_t index, Number number) {
  if (number != std::trunc(number) || std::isinf(number))
    node.fail("input " + Twine(index) + " must hold whole numbers");
  return static_cast<int64_t>(std::clamp<Number>(number, -unbounded, unbounded));
}

Shape Node::knownIntegers(size_t index) {
  Shape integers;
  for (Number number : knownNumbers(index))
    integers.push_back(integerOf(*this, index, number));
  return integers;
}

int64_t Node::knownInteger(size_t index) { return integerOf(*this, index, knownNumber(index)); }

std::shared_ptr<const Numbers> Node::ifKnown(Value value) {
  bool isOneWeight = importer.weights.contains(value) && productOf(shapeOf(value)) == 1;
  if (!isOneWeight && importer.evaluator.sourceOf(value) != Evaluator::Source::Constants)
    return nullptr;
  return importer.evaluator.evaluate(value);
}

Values Node::importGraph(StringRef name, ValueRange arguments) {
  const proto::Attribute &attribute = *find(name, proto::Attribute::GRAPH, /*isNeeded=*/true);
  if (!attribute.has_g())
    fail(name + " holds no graph");
  const proto::Graph &graph = attribute.g();
  if (graph.input_size() < std::ssize(arguments))
    fail(name + " takes " + Twine(graph.input_size()) + " inputs, but gets " +
         Twine(arguments.size()));
  Scope scope{.outer = &bound.scope, .opset = opset, .callAttributes = bound.scope.callAttributes};
  for (auto [input, argument] : llvm::zip(graph.input(), arguments))
    scope.names[input.name()] = {.value = argument};
  Values results = importer.importGraph(graph, scope);
  if (llvm::is_contained(results, Value()))
    fail("");
  return results;
}

bool Node::tentatively(function_ref<void()> steps) {
  size_t faultCount = importer.faults.size();
  if (!importer.attempt(steps))
    return true;
  if (importer.isExhausted())
    fail("");
  importer.faults.truncate(faultCount);
  return false;
}

void Node::require(Tensor holds, const Twine &message, StringRef kind) {
  if (std::shared_ptr<const Numbers> known = ifKnown(holds))
    if (!llvm::is_contained(*known, 0))
      return;
  Tensor all =
      b.reduce(holds, b.full(1, {}, holds.elementType()), "and", axesBetween(0, holds.rank()));
  require({all, describeNode(bound.node) + ": " + message.str(), kind});
}

void Node::require(Check check) { importer.checks.push_back(std::move(check)); }

SmallVector<Check> Node::collectChecks(function_ref<void()> steps) {
  SmallVector<Check> outer = std::exchange(importer.checks, {});
  llvm::scope_exit restore([&] { importer.checks = std::move(outer); });
  steps();
  return std::move(importer.checks);
}

void Node::requireUnderstood(ArrayRef<Value> results) const {
  for (size_t index = askedInputs; index < inputCount(); ++index)
    if (!bound.inputs[index].isAbsent)
      fail("it has " + Twine(inputCount()) + " inputs, but takes at most " + Twine(askedInputs) +
           " in opset " + Twine(opset));
  for (StringRef name : llvm::make_first_range(bound.attributes))
    if (!askedAttributes.contains(name))
      fail("it has the attribute '" + printable(name) + "', which is not known in opset " +
           Twine(opset));
  for (size_t index : llvm::seq(outputCount()))
    if (wants(index) && (index >= results.size() || !results[index]))
      fail("it has no output " + Twine(index));
}

} // namespace faltung::onnx::reading
