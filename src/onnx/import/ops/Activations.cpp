// Those of 16-bit floats are computed in f32, and rounded once.
#include "onnx/import/ops/Activations.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"

#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor tanh(Tensor x) { return elementwise("tanh", {x}); }
Tensor softplus(Tensor x) { return max(x, 0) + log1p(exp(-abs(x))); }
Tensor elu(Tensor x, double alpha, double) { return select(x < 0, expm1(x) * alpha, x); }
Tensor hardSigmoid(Tensor x, double alpha, double beta) { return min(max(x * alpha + beta, 0), 1); }
Tensor swish(Tensor x, double alpha, double) { return x * sigmoid(alpha == 1 ? x : x * alpha); }

constexpr Activation activations[] = {
    {"Affine", [](Tensor x, double alpha, double beta) { return x * alpha + beta; }, 1, 0},
    {"Celu",
     [](Tensor x, double alpha, double) { return max(x, 0) + min(expm1(x / alpha) * alpha, 0); },
     1},
    {"Elu", elu, 1},
    {"HardSigmoid", hardSigmoid, 0.2F, 0.5},
    {"HardSwish", [](Tensor x, double, double) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }},
    {"LeakyRelu", [](Tensor x, double alpha, double) { return select(x > 0, x, x * alpha); },
     0.01F},
    {"Mish", [](Tensor x, double, double) { return x * tanh(softplus(x)); }},
    {"Relu", [](Tensor x, double, double) { return max(x, 0); }},
    {"ScaledTanh", [](Tensor x, double alpha, double beta) { return tanh(x * beta) * alpha; }, 1,
     1},
    {"Sigmoid", [](Tensor x, double, double) { return sigmoid(x); }},
    {"Softplus", [](Tensor x, double, double) { return softplus(x); }},
    {"Softsign", [](Tensor x, double, double) { return x / (abs(x) + 1); }},
    {"Swish", swish, 1},
    {"Tanh", [](Tensor x, double, double) { return tanh(x); }},
    {"ThresholdedRelu", [](Tensor x, double alpha, double) { return select(x > alpha, x, 0); }, 1}};

Tensor activate(Node &node, const Activation &activation) {
  Tensor x = activation.name == "Relu" ? node.input(0) : node.floats(0);
  double alpha = activation.alpha ? node.real("alpha", activation.alpha) : 0;
  double beta = activation.beta ? node.real("beta", activation.beta) : 0;
  return convert(activation.apply(widen(x), alpha, beta), x.elementType());
}

Tensor gelu(Node &node, Tensor x) {
  if (node.choice("approximate", {"none", "tanh"}) == "none")
    return x * 0.5 * (1 + elementwise("erf", {x * std::sqrt(0.5)}));
  return x * 0.5 * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * (x * x * x))));
}

Tensor selu(Node &node, Tensor x) {
  return elu(x, node.real("alpha", 1.67326319F), 0) * node.real("gamma", 1.05070102F);
}

Tensor gate(Node &node, Tensor activated) {
  Tensor value = node.floats(1);
  requireShape(node, "B", value, activated.shape());
  return activated * widen(value);
}

Tensor shrink(Node &node) {
  Tensor given = node.input(0);
  Tensor x = isa<FloatType>(given.elementType()) ? widen(given)
                                                 : convert(given, node.b.builder.getF64Type());
  double bias = node.real("bias", 0), bound = node.real("lambd", 0.5);
  return convert(select(x < -bound, x + bias, select(x > bound, x - bias, 0)), given.elementType());
}

Tensor prelu(Node &node) {
  Tensor x = node.input(0);
  return select(x < 0, x * expand(node.input(1), x.shape()), x);
}

Tensor clip(Node &node) {
  Tensor x = node.input(0);
  if (node.opset < 11) {
    x = node.has("min") ? max(x, node.real("min")) : x;
    return node.has("max") ? min(x, node.real("max")) : x;
  }
  auto bound = [&](size_t index) { return node.b.reshape(node.input(index), {}); };
  x = node.has(1) ? max(x, bound(1)) : x;
  return node.has(2) ? min(x, bound(2)) : x;
}

Values dropout(Node &node) {
  Tensor x = node.input(0);
  node.ignore("ratio");
  node.ignore("seed");
  if (node.has(2) && node.knownNumber(2) != 0 && (!node.has(1) || node.knownNumber(1) != 0))
    node.fail(
        "it is in training mode, and so draws random numbers; export the model for inference");
  return {
      x, node.b.full(1, x.shape(), node.opset < 10 ? x.elementType() : node.b.builder.getI1Type())};
}

} // namespace

const Activation *findActivation(StringRef name) {
  const Activation *found = llvm::find_if(
      activations, [&](const Activation &known) { return known.name.equals_insensitive(name); });
  return found == std::end(activations) ? nullptr : found;
}

void addActivations(Rules &rules) {
  for (const Activation &activation : activations)
    rules.add(activation.name, [&](Node &node) { return activate(node, activation); });
  auto addWidened = [&](StringRef type, Tensor (*function)(Node &, Tensor)) {
    rules.add(type, [function](Node &node) {
      Tensor x = node.floats(0);
      return convert(function(node, widen(x)), x.elementType());
    });
  };
  addWidened("Gelu", gelu);
  addWidened("Selu", selu);
  addWidened("GeGLU", [](Node &node, Tensor x) { return gate(node, gelu(node, x)); });
  addWidened("SwiGLU",
             [](Node &node, Tensor x) { return gate(node, swish(x, node.real("alpha", 1), 0)); });
  rules.add("Clip", clip);
  rules.add("Dropout", dropout);
  rules.add("PRelu", prelu);
  rules.add("Shrink", shrink);
}

} // namespace faltung::onnx::reading
