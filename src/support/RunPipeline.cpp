#include "support/RunPipeline.h"

#include "support/Invariant.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <cstdlib>

using namespace mlir;

namespace faltung {
namespace {

/// The pass manager's own verifier would fail like a pass that refuses the model.
struct VerifyEachPass : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) override {
    std::string faults;
    bool isValid = [&] {
      ScopedDiagnosticHandler collect(
          op->getContext(), [&](Diagnostic &diagnostic) { faults += "; " + diagnostic.str(); });
      return succeeded(verify(op));
    }();
    invariant(isValid, pass->getName() + " leaves valid IR" + faults);
  }
};

} // namespace

bool verifiesEachPass() {
  const char *value = std::getenv("FALTUNG_VERIFY");
  return value && StringRef(value) == "1";
}

LogicalResult runPipeline(ModuleOp module, function_ref<void(OpPassManager &)> build) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  if (verifiesEachPass())
    passes.addInstrumentation(std::make_unique<VerifyEachPass>());
  build(passes);
  return passes.run(module);
}

} // namespace faltung
