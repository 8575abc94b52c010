#include "conv/TransposeConvFilter.h"
#include "driver/Diagnostics.h"
#include "driver/Registration.h"
#include "support/FatalErrors.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  faltung::registerDialects(registry);
  faltung::conv::registerLinalgDialect(registry);
  faltung::registerPasses();
  int status = 0;
  if (std::optional<std::string> fatalError = faltung::catchFatalError([&] {
        status = mlir::asMainReturnCode(mlir::MlirOptMain(
            argc, argv, "Runs Faltung's passes and pipelines on MLIR\n", registry));
      })) {
    llvm::errs() << faltung::describeCompilerBug("error: " + *fatalError) << "\n";
    // What was running is in no state to be destroyed.
    std::_Exit(3);
  }
  return status;
}
