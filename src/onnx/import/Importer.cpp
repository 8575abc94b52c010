#include "onnx/import/Importer.h"

#include "onnx/import/NodeLocation.h"
#include "onnx/import/ops/Rules.h"
#include "runtime/Descriptions.h"
#include "stablehlo/Limits.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// With each reference replaced by the call's attribute, or left out if the call has none.
Attributes attributesOf(const proto::Node &node, const Scope &scope) {
  Attributes attributes;
  for (const proto::Attribute &attribute : node.attribute())
    if (attribute.ref_attr_name().empty())
      attributes[attribute.name()] = &attribute;
    else if (scope.callAttributes && scope.callAttributes->contains(attribute.ref_attr_name()))
      attributes[attribute.name()] = scope.callAttributes->at(attribute.ref_attr_name());
  return attributes;
}

const Rule *ruleOf(const proto::Node &node) {
  return isDefaultDomain(node.domain()) ? findRule(node.op_type()) : nullptr;
}

} // namespace

Importer::Importer(const Contents &contents, OpBuilder &builder, Location file)
    : contents(contents), b(builder, builder.getUnknownLoc()),
      weights(*builder.getInsertionBlock()), evaluator(weights), faults(file) {}

std::optional<std::string> Importer::attempt(function_ref<void()> steps) {
  size_t checkCount = checks.size();
  llvm::Error mistake = b.attempt(steps);
  if (!mistake)
    return std::nullopt;
  checks.truncate(checkCount);
  evaluator.forget();
  return toString(std::move(mistake));
}

Values Importer::importGraph(const proto::Graph &graph, Scope &scope) {
  for (const proto::Tensor &tensor : graph.initializer())
    scope.names.try_emplace(tensor.name(), Named{.stored = &contents.tensors.at(&tensor)});
  importNodes(graph.node(), scope);
  Values results;
  for (const proto::ValueInfo &output : graph.output()) {
    Named named = lookUp(output.name(), scope, nullptr);
    if (named.isAbsent)
      faults.add("an output of a graph has no value");
    if (named.stored)
      if (auto mistake = attempt([&] { named.value = weights.valueOf(b, *named.stored); }))
        faults.add(*mistake);
    results.push_back(named.value);
  }
  return results;
}

void Importer::importNodes(const Nodes &nodes, Scope &scope) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  for (const proto::Node *node : contents.order.of(nodes)) {
    // An attribute can hand a function a graph that uses that attribute.
    if (depth > maxDepth + 1 && !isExhausted()) {
      faults.add(*node, "subgraphs are nested more than " + std::to_string(maxDepth) + " deep");
      nodeCount = maxNodes + 1;
    } else if (nodeCount++ == maxNodes) {
      faults.add("with its loops unrolled, the model has more than " + std::to_string(maxNodes) +
                 " nodes");
    }
    SmallVector<Named> results = isExhausted() ? SmallVector<Named>() : importNode(*node, scope);
    results.resize(node->output_size());
    for (auto [name, result] : llvm::zip_equal(node->output(), results))
      scope.names[name] = result;
  }
}

Named Importer::lookUp(const std::string &name, const Scope &scope, const proto::Node *reader) {
  if (name.empty())
    return {.isAbsent = true};
  for (const Scope *owner = &scope; owner; owner = owner->outer)
    if (auto found = owner->names.find(name); found != owner->names.end())
      return found->second;
  std::string missing = "'" + runtime::printable(name) + "', which nothing in the graph gives";
  if (reader)
    faults.add(*reader, "it reads " + missing);
  else
    faults.add("an output is " + missing);
  return {};
}

SmallVector<Named> Importer::importNode(const proto::Node &node, const Scope &scope) {
  BoundNode bound{.node = node, .scope = scope, .attributes = attributesOf(node, scope)};
  for (const std::string &name : node.input())
    bound.inputs.push_back(lookUp(name, scope, &node));
  if (const proto::Function *callee = contents.calleeOf(node))
    return call(*callee, bound);
  if (ruleOf(node) && llvm::none_of(bound.inputs, std::mem_fn(&Named::hasFailed)))
    return applyRule(bound);
  checkSupport(node);
  return {};
}

void Importer::checkSupport(const proto::Node &node) {
  if (const proto::Function *callee = contents.calleeOf(node))
    for (const proto::Node *inner : contents.order.of(callee->node()))
      checkSupport(*inner);
  else if (!ruleOf(node))
    faults.addUnsupported(node);
  for (const proto::Attribute &attribute : node.attribute())
    if (attribute.has_g())
      for (const proto::Node *inner : contents.order.of(attribute.g().node()))
        checkSupport(*inner);
}

SmallVector<Named> Importer::call(const proto::Function &function, const BoundNode &bound) {
  if (std::ssize(bound.inputs) > function.input_size() ||
      bound.node.output_size() > function.output_size()) {
    faults.add(bound.node, "it has more inputs or outputs than its function");
    return {};
  }
  Attributes attributes = bound.attributes;
  for (const proto::Attribute &byDefault : function.attribute_proto())
    attributes.try_emplace(byDefault.name(), &byDefault);
  Scope scope{.opset = opsetOf(function.opset_import()).value_or(contents.opset),
              .callAttributes = &attributes};
  for (auto [index, name] : llvm::enumerate(function.input()))
    scope.names[name] = index < bound.inputs.size() ? bound.inputs[index] : Named{.isAbsent = true};
  importNodes(function.node(), scope);
  return llvm::map_to_vector(
      function.output(), [&](const std::string &name) { return lookUp(name, scope, &bound.node); });
}

SmallVector<Named> Importer::applyRule(const BoundNode &bound) {
  llvm::SaveAndRestore place(b.loc, locationOf(bound.node, *b.builder.getContext()));
  SmallVector<Named> results;
  std::optional<std::string> mistake = attempt([&] {
    Node node(*this, bound);
    Values values = (*ruleOf(bound.node))(node);
    node.requireUnderstood(values);
    for (Value value : values)
      results.push_back({.value = value ? folded(value) : value});
  });
  if (!mistake)
    return results;
  // It is empty if the fault lies in a subgraph.
  if (mistake->empty())
    checkSupport(bound.node);
  else
    faults.add(bound.node, *mistake);
  return {};
}

/// Later passes know more of a formula whose numbers are constants.
Value Importer::folded(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || type.getNumElements() > 2 * int64_t{maxRank} || matchPattern(value, m_Constant()) ||
      evaluator.sourceOf(value) != Evaluator::Source::Constants)
    return value;
  std::shared_ptr<const Numbers> numbers = evaluator.evaluate(value);
  return numbers ? constantOf(b, *numbers, type) : value;
}

} // namespace faltung::onnx::reading
