#include "onnx/export/Builder.h"

#include "graph/patterns/Patterns.h"
#include "onnx/DataTypes.h"
#include "stablehlo/building/Formulas.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::graph::patterns;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {

Type carrierOf(Type element) {
  if (!isa<IntegerType>(element))
    return element.isBF16() ? widened(element) : element;
  unsigned bits = element.getIntOrFloatBitWidth();
  return IntegerType::get(element.getContext(),
                          bits < 32 || element.isSignlessInteger(32) ? 32 : 64);
}

Edge *Builder::input(Type element, Sizes shape) {
  return &edges.emplace_back(Edge{.element = element, .shape = Shape(shape)});
}

Edge *Builder::initializer(Value value, Sizes shape) {
  value = bare(value);
  auto constant = value.getDefiningOp<ConstantOp>();
  const void *key =
      constant ? constant.getValue().getAsOpaquePointer() : value.getAsOpaquePointer();
  Edge *&edge = initializers[{key, Shape(shape)}];
  if (!edge) {
    edge = input(tensorTypeOf(value).getElementType(), shape);
    edge->known = value;
  }
  return edge;
}

Edge *Builder::full(Number value, Type element, Sizes shape) {
  return initializer(b.full(value, shape, element), shape);
}

Edge *Builder::integers(Sizes values) {
  Shape shape{std::ssize(values)};
  return initializer(b.table(values, shape, b.builder.getI64Type()), shape);
}

Node &Builder::node(StringRef op, Edges inputs, Attributes attributes) {
  Node &node = nodes.emplace_back(Node{.op = op.str(),
                                       .inputs = std::move(inputs),
                                       .attributes = std::move(attributes),
                                       .location = b.loc});
  current->nodes.push_back(&node);
  return node;
}

Edge *Builder::output(Node &node, Type element, Sizes shape) {
  Edge *edge = node.outputs.emplace_back(input(element, shape));
  edge->producer = &node;
  return edge;
}

Edge *Builder::emit(StringRef op, Edges inputs, Sizes shape, Attributes attributes) {
  Type element = inputs.front()->element;
  return output(node(op, std::move(inputs), std::move(attributes)), element, shape);
}

Edge *Builder::apply(StringRef op, ArrayRef<Operand> operands, Attributes attributes) {
  Type element;
  Shape shape;
  for (const Operand &operand : operands)
    if (operand.edge) {
      element = operand.edge->element;
      shape = broadcastShapes(b, op, shape, operand.edge->shape);
    }
  Edges inputs;
  for (const Operand &operand : operands)
    inputs.push_back(operand.edge ? operand.edge : full(operand.number, element));
  if (llvm::is_contained<StringRef>(
          {"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "IsNaN"}, op))
    element = b.builder.getI1Type();
  return output(node(op, inputs, std::move(attributes)), element, shape);
}

Edge *Builder::reshape(Edge *x, Sizes shape) {
  if (Node *earlier = x->madeBy("Reshape"); earlier && !shape.equals(x->shape))
    x = earlier->inputs[0];
  if (shape.equals(x->shape))
    return x;
  if (x->known)
    return initializer(x->known, shape);
  Edge *&edge = reshapes[{x, Shape(shape)}];
  return edge ? edge : edge = emit("Reshape", {x, integers(shape)}, shape);
}

Edge *Builder::transpose(Edge *x, Sizes permutation) {
  Shape shape(applyPermutation(Sizes(x->shape), permutation));
  auto isLong = [&](int64_t axis) { return x->shape[axis] != 1; };
  if (llvm::is_sorted(llvm::filter_to_vector(permutation, isLong)))
    return reshape(x, shape);
  if (x->known)
    return initializer(b.transpose(b.reshape(x->known, x->shape), permutation), shape);
  return emit("Transpose", {x}, shape, {{"perm", Shape(permutation)}});
}

Edge *Builder::expand(Edge *x, Sizes shape) {
  if (productOf(x->shape) == productOf(shape))
    return reshape(x, shape);
  return cast(emit("Expand", {x->element.isBF16() ? widen(x) : x, integers(shape)}, shape),
              x->element);
}

Edge *Builder::cast(Edge *x, Type element) {
  if (x->element == element)
    return x;
  if (x->known)
    return initializer(b.convert(x->known, element), x->shape);
  // Widening loses nothing.
  if (Node *earlier = x->madeBy("Cast");
      earlier && earlier->inputs[0]->element == element && carrierOf(element) == x->element)
    return earlier->inputs[0];
  return output(node("Cast", {x}, {{"to", int64_t{*dataTypeOf(element)}}}), element, x->shape);
}

Edge *Builder::take(Edge *x, int64_t axis, Sizes positions) {
  Shape shape = x->shape;
  shape[axis] = std::ssize(positions);
  return emit("Gather", {x, integers(positions)}, shape, {{"axis", axis}});
}

Edge *Builder::reduce(StringRef op, Edge *x, Sizes axes) {
  if (axes.empty())
    return x;
  Shape shape = x->shape;
  for (int64_t axis : axes)
    shape[axis] = 1;
  if (op == "ReduceSum" || options.opset >= 18)
    return emit(op, {x, integers(axes)}, shape);
  return emit(op, {x}, shape, {{"axes", Shape(axes)}});
}

/// Each output of a graph must come from a node of its own there.
Edge *Builder::ownOutput(Edge *x, ArrayRef<Edge *> earlier) {
  if (llvm::is_contained(current->nodes, x->producer) && !llvm::is_contained(earlier, x))
    return x;
  if (isWithinRank(x) || productOf(x->shape) == 0)
    return emit("Identity", {x}, x->shape);
  Edge *source = x->known ? reshape(x, productOf(x->shape)) : x;
  if (Node *reshaped = x->madeBy("Reshape"))
    source = reshaped->inputs[0];
  return emit("Reshape", {source, integers(x->shape)}, x->shape);
}

Graph *Builder::graph(Edges inputs, function_ref<Edges()> body) {
  Graph *graph = &graphs.emplace_back(Graph{.inputs = std::move(inputs)});
  Graph *outer = std::exchange(current, graph);
  auto outerReshapes = std::exchange(reshapes, {});
  for (Edge *x : body())
    graph->outputs.push_back(ownOutput(x, graph->outputs));
  current = outer;
  reshapes = std::move(outerReshapes);
  return graph;
}

void Builder::requireOpset(int64_t opset, const Twine &what) const {
  if (options.opset < opset)
    refuse("opset " + Twine(options.opset) + " has no " + what + "; choose opset " + Twine(opset) +
           " or later");
}

} // namespace faltung::onnx::writing
