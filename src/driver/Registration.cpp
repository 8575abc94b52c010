#include "driver/Registration.h"

#include "conv/Passes.h"
#include "driver/Pipelines.h"
#include "graph/Passes.h"
#include "kernel/ir/KernelOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"
#include "stablehlo/Dialect.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/ttnn/Pipeline.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung {

void registerDialects(DialectRegistry &registry) {
  stablehlo::registerDialects(registry);
  registry.insert<ttnn::TtnnDialect>();
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  tensor::TensorDialect, vector::VectorDialect>();
  cpu::registerCodegenDialects(registry);
  registry.insert<kernel::KernelDialect>();
}

void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  conv::registerPasses();
  graph::registerPasses();
  ttnn::registerPasses();
  cpu::registerPasses();
  registerPipelines();
}

} // namespace faltung
