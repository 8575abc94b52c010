#include "support/TransformPass.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace faltung {
namespace {

/// The pass registry tells passes apart by their type's identity, so each flag gets its own.
TypeID identityOf(StringRef flag) {
  static std::mutex mutex;
  static llvm::StringMap<SelfOwningTypeID> identities;
  std::scoped_lock lock(mutex);
  return identities[flag].getTypeID();
}

constexpr llvm::StringLiteral refusalMark = "refusal";

class TransformPass : public OperationPass<ModuleOp> {
public:
  TransformPass(StringRef flag, StringRef summary, Transform transform, bool mayRefuse)
      : OperationPass(identityOf(flag)), flag(flag), summary(summary),
        transform(std::move(transform)), mayRefuse(mayRefuse) {}

  StringRef getName() const override { return flag; }
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }

  void runOnOperation() override {
    ScopedDiagnosticHandler markAndPassOn(&getContext(), [&](Diagnostic &diagnostic) {
      if (mayRefuse)
        diagnostic.getMetadata().emplace_back(refusalMark);
      return failure();
    });
    if (failed(transform(getOperation())))
      signalPassFailure();
  }

protected:
  LogicalResult initialize(MLIRContext *context) override {
    context->loadAllAvailableDialects();
    return success();
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<TransformPass>(flag, summary, transform, mayRefuse);
  }

private:
  StringRef flag;
  StringRef summary;
  Transform transform;
  bool mayRefuse;
};

} // namespace

std::unique_ptr<Pass> createTransformPass(llvm::StringLiteral flag, llvm::StringLiteral summary,
                                          Transform transform, bool mayRefuse) {
  return std::make_unique<TransformPass>(flag, summary, std::move(transform), mayRefuse);
}

bool isRefusal(Diagnostic &diagnostic) {
  return llvm::any_of(diagnostic.getMetadata(), [](const DiagnosticArgument &mark) {
    return mark.getKind() == DiagnosticArgument::DiagnosticArgumentKind::String &&
           mark.getAsString() == refusalMark;
  });
}

void registerTransform(llvm::StringLiteral flag, llvm::StringLiteral summary,
                       const Transform &transform) {
  registerPass([=] { return createTransformPass(flag, summary, transform); });
}

void addSteps(OpPassManager &passes, ArrayRef<Step> steps) {
  for (const Step &step : steps)
    passes.addPass(createTransformPass(step.flag, step.summary, step.transform, step.mayRefuse));
}

void registerSteps(ArrayRef<Step> steps) {
  for (const Step &step : steps)
    registerTransform(step.flag, step.summary, step.transform);
}

} // namespace faltung
