// Matrix products. Those of 16-bit floats are summed in f32, and rounded after the bias.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Einsum.h"
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor matrixProduct(Node &node) {
  Tensor left = node.input(0);
  return convert(matmul(left, node.input(1)), left.elementType());
}

Tensor gemm(Node &node) {
  Tensor left = node.input(0), right = node.input(1);
  requireRank(node, right, 2);
  if (node.flag("transA") && left.rank() > 1)
    left = node.b.moveAxis(left, left.rank() - 1, left.rank() - 2);
  Tensor result = matmul(left, right, node.flag("transB"));
  double alpha = node.real("alpha", 1), beta = node.real("beta", 1);
  if (isa<IntegerType>(result.elementType()) &&
      (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
    result = convert(result, node.b.builder.getF64Type());
  if (alpha != 1)
    result = result * alpha;
  if (node.has(2) && beta != 0) {
    Tensor bias = convert(node.input(2), result.elementType());
    result = result + expand(beta == 1 ? bias : bias * beta, result.shape());
  }
  return convert(result, left.elementType());
}

} // namespace

void addProducts(Rules &rules) {
  rules.add("Einsum", einsum);
  rules.add("Gemm", gemm);
  rules.add("MatMul", matrixProduct);
}

} // namespace faltung::onnx::reading
