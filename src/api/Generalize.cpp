// The function of faltung/compiler.h that joins one model's sizes.
#include "api/Handles.h"
#include "driver/Compilation.h"
#include "graph/GeneralizeShapes.h"
#include "stablehlo/ReadModule.h"

using namespace faltung;
using namespace faltung::api;

faltung_error *faltung_generalize_shapes(const char *const *models, size_t count, const char *sizes,
                                         faltung_bytes **text) {
  return produceBytes(text, [&](const MessageSink &warn) {
    runtime::requirePointer(static_cast<const void *>(models), "models");
    runtime::requirePointer(sizes, "sizes");
    Compilation compilation(defaultOptions(), warn);
    std::vector<mlir::OwningOpRef<mlir::ModuleOp>> owned;
    auto read = [&](const char *model) {
      runtime::requirePointer(model, "model");
      compilation.run(runtime::ErrorKind::Invalid, [&] {
        owned.push_back(stablehlo::readModule(model, "model", compilation.context()));
        return mlir::success(static_cast<bool>(owned.back()));
      });
      return *owned.back();
    };
    auto samples = llvm::map_to_vector(llvm::ArrayRef(models, count), read);
    mlir::ModuleOp sizesModule = read(sizes);
    stablehlo::Model general;
    compilation.run(runtime::ErrorKind::Limit, [&] {
      general.module = graph::generalizeShapes(samples, sizesModule);
      return mlir::success(static_cast<bool>(general.module));
    });
    compilation.adopt(std::move(general));
    return compilation.print();
  });
}
