#include "graph/stream/Passes.h"

#include "graph/stream/Step.h"
#include "graph/stream/Stream.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace faltung::graph {
namespace {

struct StreamPass : PassWrapper<StreamPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StreamPass)

  StreamPass() = default;
  StreamPass(const StreamPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "stream"; }
  StringRef getDescription() const override { return "Runs the graph in slabs, within a budget"; }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Streamed streamed = streamToFit(function, budget, {.fuses = fuses, .hasFiles = files});
      if (streamed.workingBytes > budget)
        emitRemark(streamed.tightestPlace)
            << streamed.tightestOp << " needs " << streamed.workingBytes << " bytes";
    }
  }

  Option<int64_t> budget{*this, "budget", llvm::cl::desc("Bytes of working memory")};
  Option<bool> fuses{*this, "fuses", llvm::cl::desc("The back end fuses"), llvm::cl::init(true)};
  Option<bool> files{*this, "files", llvm::cl::desc("The back end has temporary files")};
};

struct MakeStepPass : PassWrapper<MakeStepPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MakeStepPass)

  MakeStepPass() = default;
  MakeStepPass(const MakeStepPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "make-step"; }
  StringRef getDescription() const override { return "Makes a step of a stream of any length"; }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      FailureOr<StepLayout> layout = makeStep(function, input, dimension, slab);
      if (failed(layout))
        return signalPassFailure();
      SmallVector<Attribute> ports;
      for (const StreamPort &port :
           llvm::concat<StreamPort>(MutableArrayRef(layout->input), layout->results))
        ports.push_back(
            DenseI64ArrayAttr::get(&getContext(), {port.dimension, port.slab, port.first}));
      function->setAttr("ports", ArrayAttr::get(&getContext(), ports));
    }
  }

  Option<unsigned> input{*this, "input", llvm::cl::desc("The argument that is streamed")};
  Option<int64_t> dimension{*this, "dimension", llvm::cl::desc("Its dimension")};
  Option<int64_t> slab{*this, "slab", llvm::cl::desc("The least rows of a step"),
                       llvm::cl::init(1)};
};

} // namespace

void registerStreamPasses() {
  PassRegistration<StreamPass>();
  PassRegistration<MakeStepPass>();
}

} // namespace faltung::graph
